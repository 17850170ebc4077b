#include "admb/laplace/resident/sweep_plan.hpp"

#include <algorithm>
#include <map>

#include "admb/graph/sparse_sums.hpp"
#include "admb/laplace/resident/sweep_formula.hpp"
#include "admb/tape/jet_batch.hpp"

namespace admb {
namespace {

using Place = SweepProgram::Place;
using StepOperand = SweepProgram::Operand;
using TapeRun = TapeRuns::Run;

/// The ranges of adjoints that the elements of one launch touch in place. Any two start together or lie apart, so that
/// each adjoint belongs to one work-item.
class ClaimedRanges {
 public:
  /// Returns false, and claims nothing, if the range overlaps one with another start.
  bool claim(Place first, Place count) {
    const auto next = ends_.upper_bound(first);
    if (next != ends_.end() && next->first < first + count) return false;
    if (next != ends_.begin() && std::prev(next)->first != first && std::prev(next)->second > first) return false;
    ends_[first] = std::max(ends_[first], first + count);
    return true;
  }

 private:
  std::map<Place, Place> ends_;  ///< By first place.
};

/// Gives the device's runs their places, and sorts them into launches.
class ProgramWriter {
 public:
  ProgramWriter(const Tape& tape, const TapeRuns& runs, SweepProgram& program)
      : tape_(tape), runs_(runs), program_(program), places_(tape.slot_count()), depths_(runs.runs().size()) {
    for (Index slot = 0; slot < tape.slot_count(); ++slot) {
      if (!runs.crosses(slot) || runs.maker(slot)) continue;
      places_[slot] = take_places(1);
      program.first_values.push_back(tape.values()[slot]);
    }
  }

  /// Adds the segment of a turn, which has the runs with these numbers.
  void add_segment(Turn& turn, std::span<const std::size_t> numbers) {
    turn.segment = program_.segments.size();
    SweepProgram::Segment segment{.first_input = take_places(0)};
    for (const Index slot : turn.inputs) places_[slot] = take_places(1);
    first_result_ = take_places(0);
    levels_.clear();
    columns_.clear();
    for (const std::size_t number : numbers) {
      const TapeRun& run = runs_.runs()[number];
      depths_[number] = run.kind == TapeRun::Kind::sums ? add_sums(run) : add_step(run);
    }
    for (Level& level : levels_) {
      keep_adjoints_apart(level.steps);
      if (!level.steps.empty()) segment.work.emplace_back(std::move(level.steps));
      std::ranges::move(level.sums, std::back_inserter(segment.work));
    }

    SweepProgram::Sums copies{segment.first_output = take_places(turn.outputs.size())};
    for (const Index slot : turn.outputs) {
      copies.sources.push_back(places_[slot]);
      copies.starts.push_back(checked(copies.sources.size()));
    }
    if (!turn.outputs.empty()) segment.work.emplace_back(std::move(copies));
    program_.segments.push_back(std::move(segment));
  }

 private:
  /// What runs at one depth: first the steps, in one launch, and then the sums.
  struct Level {
    SweepProgram::Steps steps;
    std::vector<SweepProgram::Sums> sums;
  };

  Place take_places(std::size_t count) {
    return checked(std::exchange(program_.place_count, checked(program_.place_count + count)));
  }

  Level& level(std::size_t depth) {
    levels_.resize(std::max(levels_.size(), depth + 1));
    return levels_[depth];
  }

  /// The run of this segment that fills a slot, if any does.
  [[nodiscard]] std::optional<std::size_t> recent_maker(Index slot) const {
    return places_[slot] >= first_result_ ? runs_.maker(slot) : std::nullopt;
  }

  /// These two return the run's depth.
  std::size_t add_sums(const TapeRun& run) {
    const SumTerms terms = sums_in(tape_.large(run.entries[0])).value();
    SweepProgram::Sums sums{take_places(run.count)};
    std::ranges::copy(terms.ends(run.count), std::back_inserter(sums.starts));
    if (std::ranges::any_of(terms.coefficients, [](double weight) { return weight != 1; }))
      sums.weights.assign(terms.coefficients.begin(), terms.coefficients.end());
    std::size_t depth = 0;
    sums.sources.reserve(terms.slots.size());
    for (const Index given : terms.slots) {
      const Index slot = runs_.origin(given);
      sums.sources.push_back(places_[slot]);
      // A level's sums run in the tape's order, so one may read another.
      if (const std::optional<std::size_t> maker = recent_maker(slot)) depth = std::max(depth, depths_[*maker]);
    }
    for (Index i = 0; i < run.count; ++i) places_[run.result + i] = sums.result + i;
    level(depth).sums.push_back(std::move(sums));
    return depth;
  }

  std::size_t add_step(const TapeRun& run) {
    const Entry& first = run.entries[0];
    ElementWork work{first.op, nullptr, run.kind == TapeRun::Kind::jets};
    SweepProgram::Step step{.count = run.count};
    std::size_t depth = 0;
    if (run.kind == TapeRun::Kind::elementary) {
      for (int k = 0; k < arity_of(first.op); ++k) {
        for (const Entry& entry : run.entries)
          list_elements(k == 0 ? left_of(entry) : right_of(entry), result_count(entry), entry.count == 0);
        step.operands.at(k) = take_operand(depth);
      }
    } else {
      const Outline outline = jets_in(tape_.large(first)).value_or(tape_.large(first).outline());
      work.kernel = outline.kernel;
      step.count = outline.shape[0];
      for (int k = 0; k < outline.arity; ++k) {
        list_elements(outline.operands.at(k), step.count, false);
        step.operands.at(k) = take_operand(depth);
      }
    }
    std::ranges::transform(step.operands, work.varies.begin(), &StepOperand::varies);
    step.formula = formula_number(work);
    step.result = take_places(0);
    for (const int position : work.result_positions()) {
      const Place column = take_places(step.count);
      columns_[column] = step.count;
      for (Index i = 0; i < step.count; ++i) places_[run.result + position * step.count + i] = column + i;
    }
    level(depth).steps.push_back(step);
    return depth;
  }

  std::uint32_t formula_number(const ElementWork& work) {
    const std::size_t number = std::ranges::find(works_, work) - works_.begin();
    if (number == works_.size()) {
      works_.push_back(work);
      program_.formulas.push_back(work.formula());
    }
    return static_cast<std::uint32_t>(number);
  }

  /// Adds the elements of an entry's operand to `numbers_` or to `slots_`. A scalar entry's constant has a slot.
  void list_elements(Range range, Index count, bool is_scalar) {
    const double* numbers = is_scalar ? tape_.values() + range.start : tape_.at(range);
    for (Index i = 0; i < count; ++i) {
      const Index offset = range.shared ? 0 : i;
      if (range.constant) {
        numbers_.push_back(numbers[offset]);
      } else {
        slots_.push_back(runs_.origin(range.start + offset));
      }
    }
  }

  /// The operand whose elements have been listed. Raises `depth` to one at which they are ready.
  StepOperand take_operand(std::size_t& depth) {
    const StepOperand operand = slots_.empty() ? constant_operand() : varying_operand();
    const auto column = columns_.find(operand.first);
    const bool is_aligned =
        operand.kind == StepOperand::Kind::run && column != columns_.end() && slots_.size() <= column->second;
    for (const Index slot : slots_) {
      if (const std::optional<std::size_t> maker = recent_maker(slot))
        depth = std::max(depth, depths_[*maker] + (is_aligned ? 0 : 1));
    }
    slots_.clear();
    numbers_.clear();
    return operand;
  }

  StepOperand constant_operand() {
    const auto bits = [](double number) { return std::bit_cast<std::uint64_t>(number); };
    const bool is_shared = std::ranges::adjacent_find(numbers_, std::not_equal_to(), bits) == numbers_.end();
    const Index first = checked(program_.constants.size());
    program_.constants.insert(program_.constants.end(), numbers_.begin(),
                              is_shared ? numbers_.begin() + 1 : numbers_.end());
    return {is_shared ? StepOperand::Kind::shared_constant : StepOperand::Kind::constant_run, first};
  }

  StepOperand varying_operand() {
    const auto moves_by = [&](Place stride) {
      const auto differs = [&](Index a, Index b) { return places_[b] != places_[a] + stride; };
      return std::ranges::adjacent_find(slots_, differs) == slots_.end();
    };
    if (moves_by(1)) return {StepOperand::Kind::run, places_[slots_[0]]};
    if (moves_by(0)) return {StepOperand::Kind::shared, places_[slots_[0]]};
    const Index first = checked(program_.lists.size());
    for (const Index slot : slots_) program_.lists.push_back(places_[slot]);
    return {StepOperand::Kind::listed, first};
  }

  /// Gives places of their own to the shares of each operand whose adjoints two work-items would otherwise add to.
  void keep_adjoints_apart(SweepProgram::Steps& steps) {
    ClaimedRanges ranges;
    for (SweepProgram::Step& step : steps) {
      for (StepOperand& operand : step.operands) {
        const bool is_in_place = operand.kind == StepOperand::Kind::run && ranges.claim(operand.first, step.count);
        if (operand.varies() && !is_in_place) operand.shares = take_places(step.count);
      }
    }
  }

  const Tape& tape_;
  const TapeRuns& runs_;
  SweepProgram& program_;
  std::vector<Place> places_;        ///< By slot.
  std::vector<std::size_t> depths_;  ///< By run, within its segment.
  std::vector<ElementWork> works_;   ///< By formula.

  // Of the segment that is being written.
  Place first_result_ = 0;
  std::vector<Level> levels_;
  std::map<Place, Index> columns_;  ///< The length of each result of its steps, by first place.

  std::vector<Index> slots_;
  std::vector<double> numbers_;
};

}  // namespace

SweepPlan::SweepPlan(const Tape& tape, const TapeRuns& runs, std::size_t part_count) : turns(part_count) {
  std::map<std::pair<std::size_t, std::size_t>, std::vector<std::size_t>> on_device;  // By part and turn.
  for (std::size_t number = 0; number < runs.runs().size(); ++number) {
    const TapeRun& run = runs.runs()[number];
    if (!run.is_needed) continue;
    turns[run.part].resize(std::max(turns[run.part].size(), run.turn + 1));
    Turn& turn = turns[run.part][run.turn];
    if (run.is_on_device) {
      on_device[{run.part, run.turn}].push_back(number);
    } else {
      turn.on_host.push_back(run.entries);
    }
    for (Index slot = run.result; slot < run.result + run.count; ++slot) {
      if (runs.crosses(slot)) (run.is_on_device ? turn.outputs : turn.inputs).push_back(slot);
    }
  }

  ProgramWriter writer(tape, runs, program);
  for (std::size_t part = 0; part < part_count; ++part) {
    for (std::size_t k = 0; k < turns[part].size(); ++k) {
      const std::vector<std::size_t>& numbers = on_device[{part, k}];
      if (!numbers.empty() || !turns[part][k].inputs.empty()) writer.add_segment(turns[part][k], numbers);
    }
  }
}

}  // namespace admb
