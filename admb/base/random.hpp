#pragma once

/// The Mersenne Twister. It and every sampler below give, for a seed, the same stream as ADMB's, so that a
/// simulation study can be repeated.
class random_number_generator {
 public:
  random_number_generator(int seed);
  random_number_generator(const random_number_generator& other);
  random_number_generator& operator=(const random_number_generator& other);
  ~random_number_generator();

  void reinitialize(int seed);
  /// Uniform on (0, 1), never at an end.
  double better_rand() const;  // Models call it to skip a draw.

 private:
  struct Engine;  // Keeps <random>, which is slow to compile, out of models.
  Engine* engine_;
};

inline double randu(const random_number_generator& rng) { return rng.better_rand(); }
double randn(const random_number_generator& rng);
/// Cauchy with scale sqrt(2).
double randcau(const random_number_generator& rng);
double expdev(const random_number_generator& rng);
/// Standard normal by the polar method.
double gasdev(const random_number_generator& rng);
double randpoisson(double mean, const random_number_generator& rng);
/// Gamma with scale 1.
double sgamma(double shape, const random_number_generator& rng);
/// Negative binomial with variance tau * mean.
double randnegbinomial(double mean, double tau, const random_number_generator& rng);

/// ADMB's older stream, of which a program has one. It takes `seed` at its first draw after a restart, and whenever
/// the seed is negative; `reset` < 0 restarts it.
double auto_rand(long& seed, int reset);
void reinitialize_auto_rand();
double randn(long& seed);
