#include "admb/model/result_files.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <array>
#include <cstdio>
#include <filesystem>

#include "admb/arrays/walk.hpp"
#include "admb/base/files.hpp"
#include "admb/hessian/dense.hpp"
#include "admb/math/elementary.hpp"
#include "admb/model/active_set.hpp"
#include "admb/model/flags.hpp"

namespace admb {
namespace {

constexpr int estimates_follow = -987;

std::string shared_file(const char* name) { return ad_comm::working_directory_path.text() + name; }

/// Exactly printf's %#.*g, which keeps its trailing zeros.
std::string with_digits(int digits, double value) {
  std::array<char, 40> text{};
  return {text.data(), static_cast<std::size_t>(std::snprintf(text.data(), text.size(), "%#.*g", digits, value))};
}

template <class T>
void append_bytes(std::string& bytes, const T* values, std::size_t count) {
  bytes.append(reinterpret_cast<const char*>(values), count * sizeof(T));
}

void append_int(std::string& bytes, Eigen::Index value) {
  const auto narrow = static_cast<int>(value);
  append_bytes(bytes, &narrow, 1);
}

/// What admodel.hes and admodel.cov start with.
std::string matrix_bytes(const Matrix& matrix, const Vector& slopes) {
  std::string bytes;
  append_int(bytes, matrix.rows());
  append_bytes(bytes, Matrix(matrix.transpose()).data(), matrix.size());
  append_int(bytes, bound_map == BoundMap::logistic ? 1 : 0);
  append_bytes(bytes, slopes.data(), slopes.size());
  return bytes;
}

/// The parts of a binary file, in order.
class StoredMatrix {
 public:
  /// Reads the size, the matrix, the flag and the slopes. `more` bytes must follow them.
  StoredMatrix(const std::filesystem::path& file, Eigen::Index n, std::size_t more) : bytes_(read_file(file)) {
    const std::size_t expected = 2 * sizeof(int) + n * (n + 1) * sizeof(double) + more;
    if (const int stored = next_int(); stored != n || bytes_.size() < expected) {
      throw Error("", fmt::format("{} {}\nhint: fit the model again, without -nohess, to make a new one", file.string(),
                                  stored != n && bytes_.size() >= sizeof stored
                                      ? fmt::format("is for {} parameters, but the model has {}", stored, n)
                                      : fmt::format("is cut short: it has {} bytes of {}", bytes_.size(), expected)));
    }
    start = {next_doubles(n * n).reshaped(n, n).transpose(), next_int() != 0, next_doubles(n)};
  }

  int next_int() {
    int value = 0;
    next_ += bytes_.copy(reinterpret_cast<char*>(&value), sizeof value, next_);
    return value;
  }
  Vector next_doubles(Eigen::Index count) {
    Vector values(count);
    next_ += bytes_.copy(reinterpret_cast<char*>(values.data()), count * sizeof(double), next_);
    return values;
  }

  StoredCovariance start;

 private:
  std::string bytes_;
  std::size_t next_ = 0;
};

/// " %7.4f". A large model's .cor has millions of these, and general formatting would take longer than its fit.
void append_correlation(std::string& text, double r) {
  if (!(std::fabs(r) < 9)) return static_cast<void>(text += fmt::format(" {:7.4f}", r));
  const auto digits = static_cast<int>(std::lrint(std::fabs(r) * 1e4));
  const auto digit = [&](int place) { return static_cast<char>('0' + digits / place % 10); };
  const std::array cell{' ',     std::signbit(r) ? '-' : ' ', digit(10000), '.', digit(1000), digit(100), digit(10),
                        digit(1)};
  text.append(cell.data(), cell.size());
}

}  // namespace

std::string phase_extension(const std::string& last) {
  if (initial_params::current_phase == initial_params::max_number_phases) return "." + last;
  return fmt::format(".{}{:02}", last[0], initial_params::current_phase);
}

std::string model_file(const std::string& extension) { return ad_comm::adprogram_name.text() + extension; }

std::string parameter_text() {
  int digits = 15;
  std::string text =
      fmt::format("# Number of parameters = {} Objective function value = {}  Maximum gradient component = {}\n",
                  initial_params::nvarcalc(), with_digits(digits, value(*objective_function_value::pobjfun)),
                  with_digits(digits, objective_function_value::gmax));
  for (const initial_params* parameter : initial_params::varsptr) {
    if (parameter->size_count() == 0) continue;
    const Value contents = parameter->contents();
    text += fmt::format("# {}:\n", parameter->label());
    if (contents.rank() == 0)
      text += with_digits(digits = 12, contents.cell().value) + '\n';  // ADMB never goes back to 15.
    for_each_vector(contents, [&](const Storage& row) {
      for (const Cell cell : run_of<Cell>(row)) text += ' ' + with_digits(digits, cell.value);
      text += '\n';
    });
  }
  return text;
}

void write_parameters() {
  std::string bytes;
  for (const initial_params* parameter : initial_params::varsptr) {
    for (const Cell* cell : parameter->cells()) append_bytes(bytes, &cell->value, 1);
  }
  write_files({{model_file(phase_extension("par")), parameter_text()}, {model_file(phase_extension("bar")), bytes}});
  const bool rests_on_earlier_fit = settings().after_fit.sampling && !settings().finds_errors;
  if (phase_extension("par") == ".par" && !rests_on_earlier_fit) {
    for (const char* stale : {".std", ".cor"}) std::filesystem::remove(model_file(stale));
  }
}

void write_hessian(const Matrix& hessian, const Vector& slopes, const Vector& estimates) {
  std::string bytes = matrix_bytes(hessian, slopes);
  append_int(bytes, estimates_follow);
  append_bytes(bytes, estimates.data(), estimates.size());
  write_file(shared_file("admodel.hes"), bytes);
}

Matrix read_hessian(Eigen::Index size) {
  return StoredMatrix(input_path(shared_file("admodel.hes")), size, 0).start.matrix;
}

std::optional<Vector> read_estimates(Eigen::Index size) {
  const std::filesystem::path file = input_path(shared_file("admodel.hes"));
  if (!std::filesystem::exists(file)) return std::nullopt;
  StoredMatrix stored(file, size, sizeof(int) + size * sizeof(double));
  const bool has_estimates = stored.next_int() == estimates_follow;
  Vector estimates = stored.next_doubles(size);
  if (has_estimates && estimates.allFinite()) return estimates;
  throw Error("",
              fmt::format("{} does not end with the estimates; fit the model again to make a new one", file.string()));
}

StoredCovariance read_covariance(Eigen::Index size) {
  const std::filesystem::path file = input_path(shared_file("admodel.cov"));
  if (std::filesystem::exists(file)) return StoredMatrix(file, size, 0).start;
  throw Error("", fmt::format("there is no {} to shape a chain's steps\nhint: fit the model without -nohess, -est and "
                              "-noest first, or give -mcdiag",
                              shared_file("admodel.cov")));
}

void write_covariance(const Matrix& covariance, const Vector& slopes) {
  write_file(shared_file("admodel.cov"), matrix_bytes(covariance, slopes));
}

void write_eigenvalues(const Matrix& hessian, bool with_vectors) {
  Eigen::SelfAdjointEigenSolver<Matrix> spectrum;
  const Vector eigenvalues = with_vectors ? spectrum.compute(hessian).eigenvalues() : eigenvalues_of(hessian);
  const auto line = [](const auto& values) {
    std::string text;
    for (const double value : values) text += ' ' + with_digits(10, value);
    return text + '\n';
  };
  std::string text = fmt::format("    unsorted:\t{0}      sorted:\t{0}", line(eigenvalues));
  for (Eigen::Index i = 0; with_vectors && i < hessian.rows(); ++i) text += line(spectrum.eigenvectors().row(i));
  write_file(model_file(".eva"), text);
}

void write_dependents(const std::optional<Matrix>& given) {
  if (!given) return static_cast<void>(std::filesystem::remove(shared_file("admodel.dep")));
  const Matrix& jacobian = *given;
  fmt::memory_buffer text;
  const auto out = std::back_inserter(text);
  fmt::format_to(out, "{}  {}\n", jacobian.cols(), jacobian.rows());
  for (Eigen::Index i = 0; i < jacobian.rows(); ++i) {
    for (const double slope : jacobian.row(i))
      slope == 0 ? fmt::format_to(out, FMT_COMPILE(" 0")) : fmt::format_to(out, FMT_COMPILE(" {:.10g}"), slope);
    text.push_back('\n');
  }
  for (const Reported* each : Reported::all())
    fmt::format_to(out, "{}  {}\n", each->reported_name(), element_count(each->reported_value()));
  write_file(shared_file("admodel.dep"), {text.data(), text.size()});
}

void write_estimates(const Estimates& estimates) {
  std::size_t longest = 0;
  for (const std::string& name : estimates.names) longest = std::max(longest, name.size());
  const std::string padding(longest > 5 ? longest - 5 : 0, ' ');
  std::string errors = fmt::format(" index   name {}  value      std.dev\n", padding);
  std::string correlations =
      fmt::format(" The logarithm of the determinant of the hessian = {:g}\n index   name  {}  value      std.dev   ",
                  estimates.log_determinant, padding);
  const auto append_row = [&](std::string& text, Eigen::Index number, Eigen::Index i) {
    fmt::format_to(std::back_inserter(text), FMT_COMPILE("  {:4}   {:{}}{:11.4e} {:10.4e}"), number + 1,
                   estimates.names[i], longest + 1, estimates.values[i], estimates.errors[i]);
  };
  for (Eigen::Index i = 0; i < estimates.values.size(); ++i) {
    append_row(errors, i, i);
    errors += '\n';
  }
  const Eigen::Index count = std::ssize(estimates.correlated);
  correlations.reserve(count * (4 * count + longest + 60));
  for (Eigen::Index i = 0; i < count; ++i) correlations += fmt::format(" {:4}   ", i + 1);
  correlations += estimates.omission + '\n';
  for (Eigen::Index i = 0; i < count; ++i) {
    append_row(correlations, i, estimates.correlated[i]);
    correlations += ' ';
    for (Eigen::Index j = 0; j <= i; ++j) append_correlation(correlations, estimates.correlations(j, i));
    correlations += '\n';
  }
  write_files({{model_file(".std"), errors}, {model_file(".cor"), correlations}});
}

}  // namespace admb
