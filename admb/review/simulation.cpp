#include "admb/review/simulation.hpp"

#include "admb/analysis/quantities.hpp"
#include "admb/model/procedure.hpp"

namespace admb {

SimulatedData::SimulatedData(const std::vector<SimulatedLine>& lines) {
  for (const SimulatedLine& each : lines) by_line_[each.line] = {each};
  density_watcher = this;
}

void SimulatedData::restart() {
  for (auto& [line, progress] : by_line_) progress.elements_seen = 0;
}

std::vector<Cell> SimulatedData::see_call(Family /*family*/, std::span<const Value> arguments) {
  const auto found = by_line_.find(static_cast<int>(template_line));
  if (found == by_line_.end()) return {};
  auto& [data, elements_seen] = found->second;
  std::vector<Cell> cells = elements_in(arguments[0]);
  for (Cell& cell : cells) {
    const std::size_t i = elements_seen++;
    if (i >= data.shifts.size()) continue;
    if (data.shifts[i] != 0) {
      cell = apply_with_right<Op::add>(cell, data.shifts[i]);
    } else if (cell.value == data.originals[i]) {  // An earlier phase may pass other data.
      cell = {data.replacements[i], 0};
    }
  }
  return cells;
}

Simulator::Simulator(Problem& problem, const Findings& found, const Tracker& tracker, std::vector<Quantity> tracked)
    : problem_(problem),
      found_(found),
      tracker_(tracker),
      tracked_(std::move(tracked)),
      effects_(problem, found.estimate) {
  problem.return_to(found.estimate);
  at_estimate_ = observe_data(problem, found.estimate.point().x);
}

std::vector<SimulatedLine> Simulator::data(int seed) const {
  RandomStream random(seed);
  effects_.draw(random);
  const ObservedData at_draw =
      effects_.has_effects() ? observe_data(problem_, found_.estimate.point().x) : ObservedData();
  std::map<int, SimulatedLine> by_line;
  for (const Observation& seen : (effects_.has_effects() ? at_draw : at_estimate_).observations) {
    SimulatedLine& line = by_line[seen.line];
    line.line = seen.line;
    const std::size_t end = seen.first + seen.data.size();
    line.originals.resize(end, NAN);
    line.replacements.resize(end, NAN);
    line.shifts.resize(end, 0);
    const std::vector<double> drawn = seen.draw(random);
    for (std::size_t i = 0; i < drawn.size(); ++i) {
      line.shifts[seen.first + i] = seen.difference_sign * (drawn[i] - seen.data[i]);
      if (seen.difference_sign != 0) continue;
      line.originals[seen.first + i] = seen.data[i];
      line.replacements[seen.first + i] = drawn[i];
    }
  }
  std::vector<SimulatedLine> lines;
  lines.reserve(by_line.size());
  for (auto& [number, line] : by_line) lines.push_back(std::move(line));
  return lines;
}

std::vector<Quantity> Simulator::truth(int seed) const {
  std::vector<Quantity> truth = found_.parameters();
  if (effects_.has_effects()) {
    RandomStream random(seed);
    effects_.draw(random);
    const Problem::SdPhase in_phase;
    objective_of(problem_.model()).value(found_.estimate.point().x);
  }
  for (const Quantity& each : effects_.has_effects() ? reported_quantities() : found_.derived()) truth.push_back(each);
  for (const Quantity& each : effects_.has_effects() ? tracker_.values() : tracked_) truth.push_back(each);
  return truth;
}

void RecoveryTally::add(const std::vector<Quantity>& truth, const std::vector<Quantity>& estimates) {
  std::map<std::string_view, const Quantity*> unused;
  for (const Quantity& each : estimates) unused.emplace(each.name, &each);
  for (const Quantity& wanted : truth) {
    const auto found = unused.extract(wanted.name);
    if (found.empty() || !std::isfinite(found.mapped()->value - wanted.value)) continue;
    const Quantity& estimate = *found.mapped();
    const auto [place, is_new] = places_.try_emplace(wanted.name, sums_.size());
    if (is_new) sums_.push_back({wanted.name});
    Sums& sums = sums_[place->second];
    const double miss = estimate.value - wanted.value;
    ++sums.runs;
    sums.truth += wanted.value;
    sums.misses += miss;
    sums.squared_misses += miss * miss;
    if (!std::isfinite(estimate.error)) continue;
    ++sums.intervals;
    sums.errors += estimate.error;
    if (std::fabs(miss) <= Quantity::normal_95 * estimate.error) ++sums.covered;
  }
}

std::vector<Recovery> RecoveryTally::results() const {
  std::vector<Recovery> all;
  for (const Sums& sums : sums_) {
    Recovery each{sums.name, sums.runs, sums.truth / sums.runs, sums.misses / sums.runs};
    if (sums.runs > 1)
      each.deviation = std::sqrt(std::max(0.0, sums.squared_misses - sums.misses * each.bias) / (sums.runs - 1));
    if (sums.intervals > 0) {
      each.error = sums.errors / sums.intervals;
      each.coverage = static_cast<double>(sums.covered) / sums.intervals;
    }
    all.push_back(std::move(each));
  }
  return all;
}

}  // namespace admb
