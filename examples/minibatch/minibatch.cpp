// A negative binomial regression on a file of any length, in memory that does not grow with it. Passes in shuffled
// minibatches come close to the estimates, and steps on all the data finish them. The buffer mixes only
// neighbouring rows, so a file that is sorted by its counts leaves more to those steps.
//   admb simulate.cpp && ./simulate 1000000 > counts.txt
//   admb minibatch.cpp && ./minibatch counts.txt
#include <row_shuffler.hpp>

#include "row_file.hpp"

namespace {

constexpr int buffer_rows = 8192, batch_rows = 500, minibatch_passes = 2;

/// Calls use(X, y) for each minibatch of one pass through the file. The first column of X is the intercept's.
template <class Use>
void for_each_batch(const char* name, const random_number_generator& rng, const Use& use) {
  RowFile file(name);
  row_shuffler X(buffer_rows, batch_rows);
  row_shuffler y(buffer_rows, batch_rows);
  dvector row;
  for (bool has_more = true; has_more;) {
    while (!X.is_full() && (has_more = file.read(row))) {
      y.add_row(row(1, 1));
      row(1) = 1;
      X.add_row(row);
    }
    y.shuffle(X.shuffle(rng));
    while (X.has_batch()) use(X.take_batch(), column(y.take_batch(), 1));
  }
  if (X.size() > 0) use(X.take_rest(), column(y.take_rest(), 1));
}

/// Of the negative log likelihood. `theta` holds the coefficients, and then the log of the size.
dvector gradient_at(const dvector& theta, const dmatrix& X, const dvector& y) {
  const int n = theta.size();
  independent_variables values(1, n);
  values = theta;
  const dvar_vector x(values);
  dvector gradient(1, n);
  gradcalc(n, gradient, -sum(log_negbinomial_size_density(y, exp(X * x(1, n - 1)), exp(x(n)))));
  return gradient;
}

/// Expected for the coefficients, which share none with the size. For that it is observed, and may be negative.
dmatrix information_at(const dvector& theta, const dvector& gradient, const dmatrix& X, const dvector& y) {
  const int n = theta.size();
  const dvector weights = 1 / (exp(-(X * theta(1, n - 1))) + exp(-theta(n)));
  dmatrix information(1, n, 1, n);
  const dmatrix columns = trans(X);
  for (int j = 1; j < n; ++j) information(j)(1, n - 1) = columns * elem_prod(columns(j), weights);
  constexpr double nudge = 1e-5;
  dvector nearby = theta + 0;
  nearby(n) += nudge;
  information(n, n) = (gradient_at(nearby, X, y)(n) - gradient(n)) / nudge;
  return information;
}

struct Fit {
  dvector theta;
  dmatrix information;
  double rows = 0;
};

/// Each minibatch adds its own quadratic to those so far, in place of its share of the last pass's, and theta moves to
/// the minimum of their sum.
void minibatch_pass(const char* name, const random_number_generator& rng, Fit& fit) {
  const Fit last{fit.theta + 0, fit.information + 0, fit.rows};
  fit.rows = 0;
  for_each_batch(name, rng, [&](const dmatrix& X, const dvector& y) {
    const int n = X.colsize() + 1;
    if (!fit.theta) {
      fit.theta.allocate(1, n);
      fit.theta(1) = log(mean(y) + 0.1);
      fit.information = 0.01 * identity_matrix(1, n);
    }
    const double least_for_size = fit.information(n, n) / 2;
    dvector gradient = gradient_at(fit.theta, X, y);
    fit.information += information_at(fit.theta, gradient, X, y);
    fit.rows += y.size();
    if (last.rows > 0) {
      const dmatrix share = y.size() / last.rows * last.information;
      fit.information -= share;
      gradient -= share * (fit.theta - last.theta);
    }
    fit.information(n, n) = std::max({fit.information(n, n), least_for_size, std::fabs(gradient(n))});
    const dvector step = solve(fit.information, gradient);
    // Far from the minimum a quadratic misleads, so neither a mean nor the size may change more than e-fold.
    fit.theta -= step / std::max({1.0, max(fabs(X * step(1, n - 1))), std::fabs(step(n))});
  });
  if (fit.rows == 0) throw std::runtime_error(std::string(name) + ": error: the file has no rows");
}

/// One step of Fisher's scoring. Returns its length in standard errors.
double full_step(const char* name, const random_number_generator& rng, Fit& fit) {
  const int n = fit.theta.size();
  dvector gradient(1, n);
  fit.information.initialize();
  for_each_batch(name, rng, [&](const dmatrix& X, const dvector& y) {
    const dvector part = gradient_at(fit.theta, X, y);
    gradient += part;
    fit.information += information_at(fit.theta, part, X, y);
  });
  fit.information(n, n) = std::max(fit.information(n, n), std::fabs(gradient(n)));
  const dvector step = solve(fit.information, gradient);
  fit.theta -= step;
  return sqrt(step * gradient);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: minibatch FILE");
  const gradient_structure recording;
  const random_number_generator rng(1);
  Fit fit;
  for (int pass = 1; pass <= minibatch_passes; ++pass) minibatch_pass(argv[1], rng, fit);
  cout << setprecision(8) << "rows " << static_cast<long>(fit.rows) << "\nminibatches" << fit.theta << endl;
  for (int steps = 1; !(full_step(argv[1], rng, fit) < 1e-3); ++steps) {
    if (steps == 30) throw std::runtime_error("error: 30 steps on all the data did not converge");
  }
  cout << "estimates" << fit.theta << "\nstandard_errors" << sqrt(diagonal(inv(fit.information))) << endl;
  return 0;
} catch (const std::exception& error) {
  cerr << error.what() << '\n';
  return 1;
}
