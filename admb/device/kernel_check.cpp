#include "admb/device/kernel_check.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <ostream>
#include <random>
#include <span>

#include "admb/device/differences.hpp"

namespace admb {
namespace {

using Arguments = std::array<double, most_kernel_arguments>;
using Coefficients = std::array<double, most_coefficients>;

/// Devices fuse and round differently, by a few ulp of the largest term.
double device_tolerance(const Backend& backend) { return backend.precision() == Precision::single ? 1e-3 : 1e-9; }
constexpr double difference_tolerance = 1e-6;  // On top of the difference's own error.

/// A partial derivative: the arguments that it is taken in, in rising order. None for the value.
using Partial = std::vector<int>;

int position(Partial partial, JetLayout layout, int first_variable) {
  for (int& argument : partial) argument -= first_variable;
  return layout.position(partial.data(), partial.size());
}

std::vector<Partial> partials_of(const Batch& batch) {
  std::vector<Partial> partials{{}};
  for (std::size_t done = 0; done < partials.size(); ++done) {
    if (std::ssize(partials[done]) == batch.order) continue;
    for (int i = partials[done].empty() ? batch.first_variable : partials[done].back(); i < batch.kernel->arity; ++i) {
      if (batch.kernel->parameters.at(i).is_data) continue;
      partials.push_back(partials[done]);
      partials.back().push_back(i);
    }
  }
  return partials;
}

double reference(const Kernel& kernel, const Arguments& arguments, const Partial& partial) {
  Coefficients coefficients{};
  const JetLayout layout{static_cast<int>(partial.size()), kernel.arity};
  kernel.evaluate_one(layout.order, arguments.data(), coefficients.data());
  return std::isnan(coefficients[0]) ? NAN : coefficients.at(position(partial, layout, 0));
}

/// How far argument i can move before the function changes much: to the edge of its domain, or by its own size.
double reach(const Kernel& kernel, const Arguments& x, int i) {
  const double value = x.at(i);
  switch (kernel.parameters.at(i).domain) {
    case Domain::probability:
    case Domain::open_probability:
      return std::min(value, 1 - value);
    case Domain::from_one:
      return value - 1;
    default:
      return value == 0 ? 1 : std::fabs(value);
  }
}

/// Whether rounding the arguments alone would move a result by more than `allowed`, as it does a normal density whose
/// standard deviation has collapsed to 1e-15 of its mean. No two ways of computing it need then agree.
bool is_ill_conditioned(const Kernel& kernel, const Arguments& x, const Partial& partial, double allowed) {
  const double unmoved = reference(kernel, x, partial);
  for (int i = 0; i < kernel.arity; ++i) {
    Arguments rounded = x;
    rounded.at(i) *= 1 + 8 * std::numeric_limits<double>::epsilon();
    if (std::fabs(reference(kernel, rounded, partial) - unmoved) > allowed) return true;
  }
  return false;
}

std::string describe(const Kernel& kernel, const Arguments& x, const Partial& partial) {
  std::vector<const char*> names;
  for (const int i : partial) names.push_back(kernel.parameters.at(i).name);
  return fmt::format("{}{} of {}({})", partial.empty() ? "the value" : "the derivative in ", fmt::join(names, " and "),
                     kernel.name, fmt::join(x.begin(), x.begin() + kernel.arity, ", "));
}

/// Checks one row's results, `got`, which lie as the batch's layout says.
std::optional<std::string> check_row(const Batch& batch, Arguments x, const Coefficients& got, const Backend& backend,
                                     KernelTally& tally) {
  for (double& argument : x)
    argument = backend.precision() == Precision::single ? static_cast<float>(argument) : argument;
  const Kernel& kernel = *batch.kernel;
  const double value = reference(kernel, x, {});
  if (!std::isfinite(value)) return std::nullopt;
  double size = 1 + std::fabs(value);  // Of the terms that a density adds up, which its rounding errors follow.
  for (int i = 0; i < kernel.arity; ++i) size += std::sqrt(std::fabs(x.at(i)));
  ++tally.rows;

  for (const Partial& partial : partials_of(batch)) {
    const double result = got.at(position(partial, batch.layout(), batch.first_variable));
    const double expected = reference(kernel, x, partial);
    double unit = size;
    for (const int i : partial) unit /= reach(kernel, x, i);
    const double scale = std::fabs(expected) + unit;
    if (!(scale < (backend.precision() == Precision::single ? 1e30 : HUGE_VAL))) continue;
    const double error = std::fabs(result - expected) / scale;
    const auto is_beyond_checking = [&] {
      return std::isfinite(result) && is_ill_conditioned(kernel, x, partial, device_tolerance(backend) * scale);
    };
    if (!(error <= device_tolerance(backend))) {
      if (is_beyond_checking()) return std::nullopt;
      return fmt::format("{} gives {} for {}, where the host's reference gives {}", backend.key(), result,
                         describe(kernel, x, partial), expected);
    }
    tally.largest_error = std::max(tally.largest_error, error);
    if (partial.empty()) continue;

    const int moved = partial.back();
    const Partial lower(partial.begin(), partial.end() - 1);
    const auto lower_at = [&](double step) {
      Arguments shifted = x;
      shifted.at(moved) += step;
      return reference(kernel, shifted, lower);
    };
    const double room = reach(kernel, x, moved);
    const double noise = 1e-14 * (std::fabs(lower_at(0)) + unit * room + std::fabs(expected * x.at(moved)));
    const auto agrees = [&](const EstimatedSlope& slope) {
      return std::fabs(result - slope.value) <=
             std::max(difference_tolerance, device_tolerance(backend)) * scale + 10 * slope.error;
    };
    const EstimatedSlope slope = extrapolated_slope(lower_at, 1e-4 * room, noise, 8, agrees);
    if (std::isfinite(slope.error) && !agrees(slope)) {
      if (is_beyond_checking()) return std::nullopt;
      return fmt::format("{} gives {} for {}, where central differences give {:.9g}", backend.key(), result,
                         describe(kernel, x, partial), slope.value);
    }
    if (std::isfinite(slope.error) && agrees({slope.value, 0})) {
      tally.largest_error = std::max(tally.largest_error, std::fabs(result - slope.value) / scale);
    }
  }
  return std::nullopt;
}

/// Every coefficient of every row of a batch, as one back end computes them.
class Results {
 public:
  Results(Batch batch, Backend& backend) : rows_(batch.rows), size_(batch.layout().size()), values_(rows_ * size_) {
    for (int m = 0; m < size_; ++m) batch.outputs.at(m) = {&values_[m * rows_], false};
    backend.evaluate(batch);
  }

  [[nodiscard]] Coefficients row(std::size_t row) const {
    Coefficients coefficients{};
    for (int m = 0; m < size_; ++m) coefficients.at(m) = values_[m * rows_ + row];
    return coefficients;
  }

 private:
  std::size_t rows_;
  int size_;
  std::vector<double> values_;
};

Arguments arguments_of(const Batch& batch, std::size_t row) {
  Arguments point{};
  for (int i = 0; i < batch.kernel->arity; ++i)
    point.at(i) = batch.arguments.at(i).values[batch.arguments.at(i).shared ? 0 : row];
  return point;
}

/// Runs the points on `backend` as a batch like `model`, and checks each.
std::optional<std::string> check_points(const Batch& model, std::span<const Arguments> points, Backend& backend,
                                        KernelTally& tally) {
  Batch batch = model;
  batch.rows = points.size();
  std::array<std::vector<double>, most_kernel_arguments> columns;
  for (int i = 0; i < batch.kernel->arity; ++i) {
    for (const Arguments& point : points) columns.at(i).push_back(point.at(i));
    batch.arguments.at(i).values = columns.at(i).data();
  }
  const Results results(batch, backend);
  for (std::size_t row = 0; row < points.size(); ++row) {
    if (auto problem = check_row(batch, points[row], results.row(row), backend, tally)) return problem;
  }
  return std::nullopt;
}

/// Checks the rows of a whole batch in which a device strays from the CPU, since a sample would miss a few bad ones.
std::optional<std::string> check_against_cpu(const Batch& batch, Backend& device, KernelTally& tally) {
  const Results theirs(batch, device);
  const Results ours(batch, cpu_backend());
  const auto is_close = [&](double a, double b) {
    return std::fabs(a - b) <= device_tolerance(device) * (1 + std::fabs(b));
  };
  for (std::size_t row = 0; row < batch.rows; ++row) {
    if (std::ranges::equal(theirs.row(row), ours.row(row), is_close)) continue;
    if (auto problem = check_row(batch, arguments_of(batch, row), theirs.row(row), device, tally)) return problem;
  }
  return std::nullopt;
}

std::vector<Arguments> points_in_domain(const Kernel& kernel) {
  std::mt19937 random(1);  // The same points every time.
  const auto uniform = [&] { return std::ldexp(static_cast<double>(random()) + 0.5, -32); };
  const bool is_ours = *kernel.source == '\0';
  std::vector<Arguments> points(67);
  for (Arguments& point : points) {
    for (int i = 0; i < kernel.arity; ++i) {
      const double size = std::pow(is_ours ? 1e3 : 10, 2 * uniform() - 1);
      const Domain domain = kernel.parameters.at(i).domain;
      double& x = point.at(i);
      x = size + (domain == Domain::from_one ? 1 : domain == Domain::from_first_argument ? point[0] : 0);
      if (domain == Domain::any && uniform() < 0.25) x = -x;
      if (domain == Domain::probability || domain == Domain::open_probability) x = size / (1 + size);
    }
  }
  return points;
}

}  // namespace

std::optional<std::string> check_sample(const Batch& batch, Backend& backend, KernelTally& tally) {
  constexpr std::size_t sample_size = 5;
  const std::size_t count = std::min(batch.rows, sample_size);
  std::vector<Arguments> points(count);
  for (std::size_t k = 0; k < count; ++k) {
    // The first row, the last, and others that move on from one check to the next.
    const std::size_t row = k == 0 ? 0 : k + 1 == count ? batch.rows - 1 : (tally.rows + k) * 2654435761U % batch.rows;
    points[k] = arguments_of(batch, row);
  }
  if (count == 0) return std::nullopt;
  const std::optional<std::string> problem = check_points(batch, points, backend, tally);
  return problem || &backend == &cpu_backend() ? problem : check_against_cpu(batch, backend, tally);
}

bool check_kernels(const Kernel* const* kernels, std::size_t count, std::ostream& out, bool in_single_precision) {
  bool all_passed = true;
  out << fmt::format("{:28} {:9} {:>5} {:>6} {:>14}  verdict\n", "kernel", "device", "order", "points",
                     "largest error");
  for (const Kernel* kernel : std::span(kernels, count)) {
    const std::vector<Arguments> points = points_in_domain(*kernel);
    for (Backend* backend : available_backends(in_single_precision ? Precision::single : Precision::full)) {
      for (int order = 0; order <= highest_kernel_order; ++order) {
        Batch batch{.kernel = kernel, .order = order};
        for (Batch::Argument& argument : batch.arguments) argument.shared = false;
        KernelTally tally;
        std::optional<std::string> problem;
        try {
          for (; !problem && batch.first_variable < std::min(2, kernel->arity); ++batch.first_variable) {
            problem = check_points(batch, points, *backend, tally);
          }
        } catch (const DeviceFault& fault) {
          problem = fault.what();
        }
        if (!problem && tally.rows == 0) problem = "it is not finite at any point tried";
        all_passed = all_passed && !problem;
        out << fmt::format("{:28} {:9} {:5} {:6} {:14.1e}  {}\n", kernel->name, backend->key(), order, tally.rows,
                           tally.largest_error, problem ? "MISMATCH: " + *problem : "ok")
            << std::flush;
      }
    }
  }
  return all_passed;
}

std::optional<std::string> domain_violation(const Kernel& kernel, const double* arguments) {
  for (int i = 0; i < kernel.arity; ++i) {
    const double x = arguments[i];
    const std::array<std::pair<bool, const char*>, 7> rules{{{true, ""},
                                                             {x > 0, " above 0"},
                                                             {x >= 0, " of at least 0"},
                                                             {x >= 0 && x <= 1, " from 0 to 1"},
                                                             {x > 0 && x < 1, " between 0 and 1"},
                                                             {x >= 1, " of at least 1"},
                                                             {x >= arguments[0], " of at least the count"}}};
    const auto [holds, rule] = rules.at(static_cast<std::size_t>(kernel.parameters.at(i).domain));
    if (!holds || !std::isfinite(x)) {
      return fmt::format("{} is {}, and must be a finite number{}", kernel.parameters.at(i).name, x, rule);
    }
  }
  return std::nullopt;
}

}  // namespace admb
