#include "admb/output/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "admb/base/files.hpp"

namespace admb {
namespace {

const char* word_for(Comparison::Verdict verdict) {
  if (verdict == Comparison::Verdict::undecided) return "undecided";
  return verdict == Comparison::Verdict::agrees ? "ok" : "MISMATCH";
}

/// Of the rows that are `shown`; nothing if none is.
template <class Shown>
std::string table_of_comparisons(const std::vector<std::string>& names, const std::vector<Comparison>& rows,
                                 const Shown& shown) {
  std::size_t width = std::string_view("parameter").size();
  for (const std::string& name : names) width = std::max(width, name.size());
  std::string text;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (!shown(rows[i])) continue;
    text += fmt::format("{:{}} {:17.9e} {:17.9e} {:9.1e}  {}\n", names[i], width, rows[i].automatic,
                        rows[i].differenced, rows[i].error, word_for(rows[i].verdict));
  }
  if (text.empty()) return text;
  return fmt::format("{:{}} {:>17} {:>17} {:>9}  verdict\n{}", "parameter", width, "AD", "finite difference", "error",
                     text);
}

}  // namespace

std::string derivative_table(const std::vector<std::string>& names, const std::vector<Comparison>& rows) {
  return table_of_comparisons(names, rows, [](const Comparison& /*row*/) { return true; });
}

std::string derivative_table(const DerivativeReport& report) {
  std::string text = "Derivatives in the minimiser's own coordinates, at the starting values of the last phase:\n" +
                     derivative_table(report.names, report.at_start);
  if (!report.nearby.empty()) {
    text += fmt::format("Checking again within {} of them.\n", report.distance);
    text += table_of_comparisons(report.names, report.nearby,
                                 [](const Comparison& row) { return row.verdict == Comparison::Verdict::mismatch; });
  }
  text += fmt::format("{} of {} derivatives disagree with finite differences{}.\n", report.mismatches(),
                      report.names.size(), report.kernels_passed ? "" : ", and a kernel failed its check");
  if (report.is_unrepeatable)
    return text + "The check is undecided, because the objective differs between two runs at one point.\n";
  if (report.undecided() == 0) return text;
  return text +
         fmt::format("{} are undecided, because the objective has a corner or a jump in them.\n", report.undecided());
}

std::string diagnostics_table(const SampleSummary& sampling) {
  constexpr std::size_t most_rows = 20;
  std::vector<std::size_t> rows(sampling.names.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::string text;
  if (rows.size() > most_rows) {
    std::ranges::stable_sort(rows, {}, [&](std::size_t i) { return least_size(sampling.summaries[i]); });
    text =
        fmt::format("The {} of {} quantities with the smallest effective sample sizes:\n", most_rows / 2, rows.size());
    rows.resize(most_rows / 2);
  }
  std::size_t width = 4;
  for (const std::size_t i : rows) width = std::max(width, sampling.names[i].size());
  text += fmt::format("{:{}} {:>11} {:>11} {:>11} {:>11} {:>6} {:>9} {:>9}\n", "name", width, "mean", "sd", "2.5%",
                      "97.5%", "R-hat", "bulk ESS", "tail ESS");
  for (const std::size_t i : rows) {
    const auto [mean, deviation, low, median, high, rhat, bulk, tail] = sampling.summaries[i];
    text += fmt::format("{:{}} {:>11.5g} {:>11.5g} {:>11.5g} {:>11.5g} {:>6.3f} {:>9.0f} {:>9.0f}\n", sampling.names[i],
                        width, mean, deviation, low, high, rhat, bulk, tail);
  }
  return text;
}

std::string replicate_table(const Replicates& replicates) {
  constexpr std::size_t most_rows = 21;
  if (replicates.rows.size() > most_rows) return "";
  std::string text = "replicate        seed  status               objective   gradient  optimum\n";
  for (const Replicate& row : replicates.rows) {
    text += fmt::format("{:9} {:11}  {:13} {:>16.10g} {:>10.2e}  {}\n", row.index, row.seed, row.status(),
                        row.objective(), row.steepest(), row.optimum);
  }
  return text;
}

std::string start_table(const std::vector<StartOutcome>& starts) {
  std::string text = "start  minimiser  jitter  status               objective   gradient\n";
  for (const auto& [minimiser, jitter, run] : starts) {
    text += fmt::format("{:5}  {:9} {:7g}  {:13} {:>16.10g} {:>10.2e}\n", run.index, minimiser, jitter, run.status(),
                        run.objective(), run.steepest());
  }
  return text;
}

std::string aligned_table(const std::vector<TableRow>& rows) {
  std::vector<std::size_t> widths(rows[0].size());
  for (const TableRow& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string text;
  for (const TableRow& row : rows) {
    for (std::size_t column = 0; column + 1 < widths.size(); ++column)
      text += fmt::format("{:{}}  ", row[column], widths[column]);
    text += row.back() + '\n';
  }
  return text;
}

std::string object_table(const std::vector<ObjectSummary>& objects) {
  std::vector<TableRow> rows{{"name", "shape", "bounds", "phase", "value", "role"}};
  for (const ObjectSummary& each : objects)
    rows.push_back({each.name, each.shape, each.bounds, each.phase, each.value, each.role});
  return aligned_table(rows);
}

std::string corrected_csv(const std::vector<CorrectedValue>& values) {
  std::string text = "name,estimate,corrected\n";
  for (const auto& [name, estimate, corrected] : values)
    text += fmt::format("{},{},{}\n", csv_name(name), csv_cell(estimate), csv_cell(corrected));
  return text;
}

}  // namespace admb
