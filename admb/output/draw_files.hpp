#pragma once

#include <filesystem>
#include <functional>
#include <span>

#include "admb/analysis/sample_summary.hpp"

/// The files of draws, and of their summaries. docs/sampling.md describes them.
namespace admb {

/// Writes the lines of MODEL.draws.csv.
class DrawFormatter {
 public:
  /// The first name is the log density's. `with_divergence` adds the column divergent__ after them.
  [[nodiscard]] static std::string heading(const std::vector<std::string>& names, bool with_divergence);
  void append_row(std::string& text, int chain, std::int64_t number, std::span<const double> values,
                  std::optional<bool> is_divergent);

 private:
  /// A random walk repeats most of its draws, and formatting numbers can take longer than its model does.
  std::vector<double> last_values_;
  std::string last_text_;
};

/// Calls visit(line, values) for the first `count` rows of such a file, with the `columns` values that follow each
/// row's chain and iteration. Throws if it has fewer, or a damaged one.
void read_draws(const std::filesystem::path& file, std::size_t columns, std::size_t count,
                const std::function<void(std::string_view line, std::span<const double> values)>& visit);

struct NamedDraw {
  std::vector<std::string> names;
  std::vector<double> values;
};
/// The last row of such a file, less its chain and iteration; nothing if there is none that can be read.
[[nodiscard]] std::optional<NamedDraw> read_last_draw(const std::filesystem::path& file);

/// Of MODEL.psv, with draws of so many parameters.
[[nodiscard]] std::string psv_heading(std::size_t parameters);
/// Its last draw; nothing unless it holds whole draws of that size, and at least one.
[[nodiscard]] std::optional<Vector> read_last_psv_row(const std::filesystem::path& file, std::size_t parameters);

/// ADMB's MODEL.ecm, the covariance of a walk's draws. The reader throws if it is missing, or of another size.
void write_draw_covariance(const std::filesystem::path& file, const Matrix& covariance);
[[nodiscard]] Matrix read_draw_covariance(const std::filesystem::path& file, Eigen::Index size);

/// ADMB's MODEL.hst: the histograms, under facts of the chain.
void write_histograms(const std::filesystem::path& file, const SampleSummary& summary, double step_factor, int seed);

/// MODEL.diagnostics.csv
void write_diagnostics(const std::filesystem::path& file, const SampleSummary& summary);

}  // namespace admb
