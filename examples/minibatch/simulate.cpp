// Prints simulated rows for minibatch.cpp: a negative binomial count of size 2, and three covariates.
#include <fvar.hpp>

int main(int argc, char** argv) {
  const long rows = argc == 2 ? std::strtol(argv[1], nullptr, 10) : 0;
  if (rows < 1) return cerr << "usage: simulate ROWS\n", 1;
  const random_number_generator rng(1);
  for (long i = 0; i < rows; ++i) {
    const double effort = randn(rng);
    const double depth = 200 * randu(rng);
    const int at_night = randu(rng) < 0.3 ? 1 : 0;
    const double mean = exp(1.5 + 0.5 * effort - 0.004 * depth + 0.3 * at_night);
    std::printf("%.0f %.3f %.1f %d\n", randnegbinomial(mean, 1 + mean / 2, rng), effort, depth, at_night);
  }
}
