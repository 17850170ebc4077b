#include "admb/output/review/review_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "admb/base/files.hpp"
#include "admb/output/tables.hpp"

namespace admb {
namespace {

constexpr std::size_t most_rows_printed = 25;

/// A column for each name that any row has, in the order in which they first come.
class NamedColumns {
 public:
  void include(const std::vector<Quantity>& row) {
    for (const Quantity& each : row) {
      if (places_.try_emplace(each.name, places_.size()).second) heading_ += ',' + csv_name(each.name);
    }
  }

  [[nodiscard]] const std::string& heading() const { return heading_; }
  [[nodiscard]] std::string cells(const std::vector<Quantity>& row) const {
    std::vector<double> values(places_.size(), NAN);
    for (const Quantity& each : row) values[places_.at(each.name)] = each.value;
    std::string text;
    for (const double value : values) text += ',' + csv_cell(value);
    return text;
  }

 private:
  std::unordered_map<std::string, std::size_t> places_;
  std::string heading_;
};

std::string figure(double value, int digits = 6) {
  return std::isnan(value) ? "NA" : fmt::format("{:.{}g}", value, digits);
}

std::string shortened_table(std::vector<TableRow> rows) {
  const std::size_t left_out = rows.size() - std::min(rows.size(), 1 + most_rows_printed);
  rows.resize(rows.size() - left_out);
  return aligned_table(rows) + (left_out > 0 ? fmt::format("and {} more\n", left_out) : "");
}

}  // namespace

std::string profile_csv(const std::vector<GridProfile>& profiles) {
  NamedColumns parts;
  for (const GridProfile& profile : profiles) {
    for (const GridPoint& point : profile.points) parts.include(point.parts);
  }
  std::string text = "name,value,objective,max_gradient" + parts.heading() + '\n';
  for (const GridProfile& profile : profiles) {
    for (const GridPoint& point : profile.points) {
      text += fmt::format("{},{},{},{}{}\n", csv_name(profile.name), csv_cell(point.value), csv_cell(point.objective),
                          csv_cell(point.steepest), parts.cells(point.parts));
    }
  }
  return text;
}

std::string comparison_csv(const std::vector<ComparedRun>& runs) {
  NamedColumns tracked;
  for (const ComparedRun& run : runs) tracked.include(run.tracked);
  std::string text = "scenario,parameters,objective,max_gradient" + tracked.heading() + '\n';
  for (const ComparedRun& run : runs) {
    const std::optional<FitOutcome>& fit = run.outcome;
    text += fmt::format(
        "{},{}{}\n", csv_name(run.name),
        fit ? fmt::format("{},{},{}", fit->parameters.size(), csv_cell(fit->objective), csv_cell(fit->steepest))
            : "NA,NA,NA",
        tracked.cells(run.tracked));
  }
  return text;
}

std::string rho_csv(const std::vector<MohnsRho>& series) {
  std::string text = "name,peels,rho\n";
  for (const MohnsRho& each : series)
    text += fmt::format("{},{},{}\n", csv_name(each.name), each.years.size(), csv_cell(each.rho));
  return text;
}

std::string residuals_csv(const Residuals& residuals) {
  std::string text = "line,observation,observed,expected,residual\n";
  for (const Residual& each : residuals.values) {
    text += fmt::format("{},{},{},{},{}\n", each.line, each.observation, csv_cell(each.observed),
                        csv_cell(each.expected), csv_cell(each.residual));
  }
  return text;
}

std::string recovery_csv(const std::vector<Recovery>& quantities) {
  std::string text = "name,runs,truth,bias,sd,mean_se,coverage\n";
  for (const Recovery& each : quantities) {
    text += fmt::format("{},{},{},{},{},{},{}\n", csv_name(each.name), each.runs, csv_cell(each.truth),
                        csv_cell(each.bias), csv_cell(each.deviation), csv_cell(each.error), csv_cell(each.coverage));
  }
  return text;
}

std::string tidy_csv(const std::vector<TidyRow>& rows) {
  std::size_t most_indices = 1;
  for (const TidyRow& row : rows) most_indices = std::max(most_indices, IndexedName(row.quantity.name).indices.size());
  std::string text = "name";
  for (std::size_t i = 1; i <= most_indices; ++i) text += fmt::format(",index{}", i);
  text += ",role,value,se,lower95,upper95\n";
  for (const auto& [quantity, role] : rows) {
    const IndexedName name(quantity.name);
    text += csv_name(name.object);
    for (std::size_t i = 0; i < most_indices; ++i)
      text += i < name.indices.size() ? fmt::format(",{}", name.indices[i]) : ",NA";
    text += fmt::format(",{},{},{},{},{}\n", role, csv_cell(quantity.value), csv_cell(quantity.error),
                        csv_cell(quantity.lower95()), csv_cell(quantity.upper95()));
  }
  return text;
}

std::string profile_table(const GridProfile& profile, double least_objective) {
  std::vector<TableRow> rows{{profile.name, "objective", "rise", "gradient"}};
  for (const GridPoint& point : profile.points) {
    rows.push_back({figure(point.value), figure(point.objective, 10), figure(point.objective - least_objective, 4),
                    figure(point.steepest, 2)});
  }
  return shortened_table(std::move(rows));
}

std::string comparison_table(const std::vector<ComparedRun>& runs) {
  std::vector<TableRow> rows{{"run", "status", "parameters", "objective", "gradient", "flags"}};
  for (const ComparedRun& run : runs) {
    const FitOutcome fit = run.outcome.value_or(FitOutcome());
    rows.push_back({run.name, status_of(run.outcome), run.outcome ? std::to_string(fit.parameters.size()) : "NA",
                    figure(fit.objective, 10), figure(fit.steepest, 2), run.flags});
  }
  return shortened_table(std::move(rows));
}

std::string rho_table(const std::vector<MohnsRho>& series) {
  std::vector<TableRow> rows{{"series", "peels", "Mohn's rho", "in the years"}};
  for (const MohnsRho& each : series)
    rows.push_back({each.name, std::to_string(each.years.size()), figure(each.rho, 3),
                    fmt::format("{}", fmt::join(each.years, " "))});
  return series.empty() ? "" : shortened_table(std::move(rows));
}

std::string coverage_table(const std::vector<LineCoverage>& lines, const std::vector<Residual>& residuals) {
  std::string text;
  for (const LineCoverage& line : lines) {
    text += fmt::format("  {}:{}: ", template_name, line.line);
    if (line.data > 0)
      text += fmt::format("covers {} {} {}", line.data, line.density, line.data == 1 ? "datum" : "data");
    if (const ResidualSummary summary = summary_of_line(residuals, line.line); summary.count > 1)
      text += fmt::format(", whose residuals have mean {:.2f} and SD {:.2f}", summary.mean, summary.deviation);
    if (!line.obstacle.empty())
      text += fmt::format("{}not covered: {}", line.data > 0 ? "; a part is " : "", line.obstacle);
    text += '\n';
  }
  return text;
}

std::string recovery_table(const std::vector<Recovery>& quantities) {
  std::vector<TableRow> rows{{"name", "truth", "bias", "sd", "mean se", "coverage"}};
  for (const Recovery& each : quantities) {
    rows.push_back({each.name, figure(each.truth), figure(each.bias, 3), figure(each.deviation, 3),
                    figure(each.error, 3), figure(each.coverage, 3)});
  }
  return shortened_table(std::move(rows));
}

std::string echo_line(const DataEcho& data) {
  return fmt::format("{}:{}{}: {}{} = {}{}\n", data.file, data.first_line,
                     data.last_line > data.first_line ? fmt::format("-{}", data.last_line) : "",
                     data.name.empty() ? "(read by the model's code)" : data.name,
                     data.shape.empty() || data.shape == "number" ? "" : '(' + data.shape + ')',
                     data.last.empty() ? data.first : data.first + " ... " + data.last,
                     data.comment.empty() ? "" : "   after " + data.comment);
}

}  // namespace admb
