#include "admb/output/replicate_files.hpp"

#include <fmt/format.h>

#include <map>

#include "admb/base/archive.hpp"
#include "admb/base/files.hpp"
#include "admb/base/partial_file.hpp"

namespace admb {
namespace {

constexpr const char* outcome_kind = "replicate 1";
constexpr const char* phase_ends_kind = "phases 1";
constexpr const char* plan_kind = "plan 2";

struct StoredPhase : PhaseResult {
  void store(Archive& archive) {
    archive(number, fit.point.x, fit.point.f, fit.point.gradient, fit.ending, fit.iterations, fit.evaluations);
  }
};

struct StoredPlan : ReplicatePlan {
  void store(Archive& archive) {
    archive(first_seed, jitter, objective, flags);
    if (archive.version() < 2) return;
    inputs = inputs.value_or(0);
    archive(*inputs);
  }
};

/// Calls visit(quantity) for each of a replicate's parameters and derived values.
template <class Visit>
void for_each_quantity(const Replicate& row, const Visit& visit) {
  if (!row.outcome) return;
  for (const Quantity& each : row.outcome->parameters) visit(each);
  for (const Quantity& each : row.outcome->derived) visit(each);
}

}  // namespace

void write_outcome(const std::filesystem::path& file, FitOutcome outcome) {
  Archive::save(file, outcome_kind, outcome);
}

FitOutcome read_outcome(const std::filesystem::path& file) {
  return Archive::load<FitOutcome>(file, outcome_kind, "remove it, and that replicate is made anew");
}

void write_phase_ends(const std::filesystem::path& file, const std::vector<PhaseResult>& phases) {
  std::vector<StoredPhase> stored;
  stored.reserve(phases.size());
  for (const PhaseResult& phase : phases) stored.push_back({phase});
  Archive::save(file, phase_ends_kind, stored);
}

std::vector<PhaseResult> read_phase_ends(const std::filesystem::path& file) {
  const auto stored = Archive::load<std::vector<StoredPhase>>(file, phase_ends_kind, "start the run again");
  return {stored.begin(), stored.end()};
}

void write_plan(const std::filesystem::path& file, const ReplicatePlan& plan) {
  StoredPlan stored{plan};
  Archive::save(file, plan_kind, stored);
}

ReplicatePlan read_plan(const std::filesystem::path& file, const std::string& hint) {
  return Archive::load<StoredPlan>(file, plan_kind, hint);
}

void write_replicate_table(const std::filesystem::path& file, const Replicates& replicates) {
  std::map<std::string, std::size_t> columns;
  std::string line = "replicate,seed,status,objective,max_gradient,optimum,message";
  for (const Replicate& row : replicates.rows) {
    for_each_quantity(row, [&](const Quantity& each) {
      if (columns.try_emplace(each.name, 2 * columns.size()).second)
        line += fmt::format(",{},{}", csv_cell(each.name), csv_cell("se_" + each.name));
    });
  }
  PartialFile table(file);
  table.append(line + '\n');
  for (const Replicate& row : replicates.rows) {
    line = fmt::format("{},{},{},{},{},{},{}", row.index, row.seed, row.status(), csv_cell(row.objective()),
                       csv_cell(row.steepest()), row.optimum, csv_cell(row.failure));
    std::vector<double> cells(2 * columns.size(), NAN);
    for_each_quantity(row, [&](const Quantity& each) {
      cells[columns[each.name]] = each.value;
      cells[columns[each.name] + 1] = each.error;
    });
    for (const double cell : cells) line += ',' + csv_cell(cell);
    table.append(line + '\n');
  }
  table.commit();
}

}  // namespace admb
