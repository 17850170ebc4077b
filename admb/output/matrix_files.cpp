#include "admb/output/matrix_files.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <array>

#include "admb/base/files.hpp"
#include "admb/base/partial_file.hpp"
#include "admb/output/binary.hpp"
#include "admb/output/parameter_files.hpp"

namespace admb {
namespace {

constexpr int estimates_follow = -987;

void append_vector(PartialFile& file, const Vector& values) {
  file.append(bytes_of({values.data(), static_cast<std::size_t>(values.size())}));
}

/// What admodel.hes and admodel.cov start with.
void append_matrix(PartialFile& file, const Matrix& matrix, bool is_logistic, const Vector& slopes) {
  file.append(bytes_of_int(matrix.rows()));
  constexpr Eigen::Index rows_a_piece = 16;
  for (Eigen::Index first = 0; first < matrix.rows(); first += rows_a_piece) {
    const Matrix rows = matrix.middleRows(first, std::min(rows_a_piece, matrix.rows() - first));
    const Matrix piece = rows.transpose();
    file.append(bytes_of({piece.data(), static_cast<std::size_t>(piece.size())}));
  }
  file.append(bytes_of_int(is_logistic ? 1 : 0));
  append_vector(file, slopes);
}

/// The parts of a binary file, in order.
class StoredMatrix {
 public:
  /// Reads the size, the matrix, the flag and the slopes. `more` bytes must follow them.
  StoredMatrix(const std::filesystem::path& file, Eigen::Index n, std::size_t more) : bytes_(read_file(file)) {
    const std::size_t expected = 2 * sizeof(int) + n * (n + 1) * sizeof(double) + more;
    if (const int stored = next_int(); stored != n || bytes_.size() < expected) {
      throw Error(
          "", fmt::format("{} {}\nhint: give the roles that its fit had; or fit again, without -nohess", file.string(),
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

  FitCovariance start;

 private:
  std::string bytes_;
  std::size_t next_ = 0;
};

/// " %7.4f". A large model's .cor has millions of these, and general formatting would take longer than its fit.
void append_correlation(std::string& text, double r) {
  if (!(std::fabs(r) < 9)) {
    text += fmt::format(" {:7.4f}", r);
    return;
  }
  const auto digits = static_cast<int>(std::lrint(std::fabs(r) * 1e4));
  const auto digit = [&](int place) { return static_cast<char>('0' + digits / place % 10); };
  const std::array cell{' ',     std::signbit(r) ? '-' : ' ', digit(10000), '.', digit(1000), digit(100), digit(10),
                        digit(1)};
  text.append(cell.data(), cell.size());
}

/// Hands text on to a file in pieces that are neither too small to be quick nor too large to hold.
class TextFile {
 public:
  explicit TextFile(const std::filesystem::path& path) : file_(path) {}

  void end_line() {
    constexpr std::size_t piece = 1 << 20;
    text += '\n';
    if (text.size() < piece) return;
    file_.append(text);
    text.clear();
  }
  void close() {
    file_.append(std::exchange(text, {}));
    file_.close();
  }
  /// After close().
  void commit() { file_.commit(); }

  std::string text;

 private:
  PartialFile file_;
};

}  // namespace

void write_hessian(const std::filesystem::path& file, const HessianAtEstimate& hessian, bool is_logistic) {
  PartialFile out(file);
  append_matrix(out, hessian.found.matrix, is_logistic, hessian.slopes);
  out.append(bytes_of_int(estimates_follow));
  append_vector(out, hessian.values);
  out.commit();
}

CheckedHessian read_hessian(const std::filesystem::path& file, Eigen::Index size) {
  Matrix matrix = StoredMatrix(file, size, 0).start.matrix;
  const bool is_exact = matrix == matrix.transpose();  // One from differences is stored as it was found.
  return {std::move(matrix), is_exact};
}

std::optional<Vector> read_estimates(const std::filesystem::path& file, Eigen::Index size) {
  if (!std::filesystem::exists(file)) return std::nullopt;
  StoredMatrix stored(file, size, sizeof(int) + size * sizeof(double));
  const bool has_estimates = stored.next_int() == estimates_follow;
  Vector estimates = stored.next_doubles(size);
  if (has_estimates && estimates.allFinite()) return estimates;
  throw Error("",
              fmt::format("{} does not end with the estimates; fit the model again to make a new one", file.string()));
}

void write_covariance(const std::filesystem::path& file, const FitCovariance& covariance) {
  PartialFile out(file);
  append_matrix(out, covariance.matrix, covariance.is_logistic, covariance.slopes);
  out.commit();
}

FitCovariance read_covariance(const std::filesystem::path& file, Eigen::Index size) {
  return StoredMatrix(file, size, 0).start;
}

void write_spectrum(const std::filesystem::path& file, const Spectrum& spectrum) {
  const auto line = [](const auto& values) {
    std::string text;
    for (const double value : values) text += ' ' + with_digits(10, value);
    return text + '\n';
  };
  std::string text = fmt::format("    unsorted:\t{0}      sorted:\t{0}", line(spectrum.values));
  for (Eigen::Index i = 0; i < spectrum.vectors.rows(); ++i) text += line(spectrum.vectors.col(i));
  write_file(file, text);
}

void write_dependents(const std::filesystem::path& file, const Uncertainty& uncertainty) {
  if (!uncertainty.jacobian) {
    std::filesystem::remove(file);
    return;
  }
  const Matrix& jacobian = *uncertainty.jacobian;
  TextFile out(file);
  out.text = fmt::format("{}  {}\n", jacobian.cols(), jacobian.rows());
  for (Eigen::Index i = 0; i < jacobian.rows(); ++i) {
    for (const double slope : jacobian.row(i)) {
      if (slope == 0) {
        out.text += " 0";
      } else {
        fmt::format_to(std::back_inserter(out.text), FMT_COMPILE(" {:.10g}"), slope);
      }
    }
    out.end_line();
  }
  for (const auto& [name, size] : uncertainty.reported) out.text += fmt::format("{}  {}\n", name, size);
  out.close();
  out.commit();
}

void write_estimates(const std::filesystem::path& std_file, const std::filesystem::path& cor_file,
                     const Uncertainty& uncertainty) {
  std::size_t longest = 0;
  for (const std::string& name : uncertainty.labels) longest = std::max(longest, name.size());
  const std::string padding(longest > 5 ? longest - 5 : 0, ' ');
  const auto append_row = [&](std::string& text, Eigen::Index number, Eigen::Index i) {
    fmt::format_to(std::back_inserter(text), FMT_COMPILE("  {:4}   {:{}}{:11.4e} {:10.4e}"), number + 1,
                   uncertainty.labels[i], longest + 1, uncertainty.values[i], uncertainty.errors[i]);
  };

  TextFile errors(std_file);
  errors.text = fmt::format(" index   name {}  value      std.dev\n", padding);
  for (Eigen::Index i = 0; i < uncertainty.values.size(); ++i) {
    append_row(errors.text, i, i);
    errors.end_line();
  }
  errors.close();

  TextFile correlations(cor_file);
  correlations.text =
      fmt::format(" The logarithm of the determinant of the hessian = {:g}\n index   name  {}  value      std.dev   ",
                  uncertainty.log_determinant, padding);
  const Eigen::Index count = std::ssize(uncertainty.correlated);
  for (Eigen::Index i = 0; i < count; ++i) correlations.text += fmt::format(" {:4}   ", i + 1);
  if (!uncertainty.omission.empty()) correlations.text += '(' + uncertainty.omission + ')';
  correlations.end_line();
  uncertainty.correlations.for_each_row(count, [&](Eigen::Index i, std::span<const double> row) {
    append_row(correlations.text, i, uncertainty.correlated[i]);
    correlations.text += ' ';
    for (const double r : row) append_correlation(correlations.text, r);
    correlations.end_line();
  });
  correlations.close();
  errors.commit();
  correlations.commit();
}

}  // namespace admb
