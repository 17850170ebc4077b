#include "admb/review/observed_data.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "admb/graph/graph.hpp"
#include "admb/review/recording.hpp"

namespace admb {
namespace {

std::vector<double> numbers_in(const std::vector<Cell>& cells) {
  std::vector<double> numbers(cells.size());
  std::ranges::transform(cells, numbers.begin(), &Cell::value);
  return numbers;
}

const char* name_of(Family family) {
  constexpr std::array names{"normal",
                             "lognormal",
                             "gamma",
                             "inverse gamma",
                             "beta",
                             "Student's t",
                             "Tweedie",
                             "Poisson",
                             "binomial",
                             "beta-binomial",
                             "negative binomial",
                             "negative binomial",
                             "zero-inflated negative binomial",
                             "multinomial",
                             "Dirichlet-multinomial",
                             "Dirichlet",
                             "logistic-normal",
                             "multivariate normal"};
  return names.at(static_cast<std::size_t>(family));
}

struct SeenCall {
  Observation observation;
  std::vector<Cell> datum, results;
};

/// Notes every call while it lasts.
class CallCollector final : public DensityWatcher {
 public:
  CallCollector() : before_(std::exchange(density_watcher, this)) {}
  CallCollector(const CallCollector&) = delete;
  CallCollector& operator=(const CallCollector&) = delete;
  ~CallCollector() { density_watcher = before_; }

  std::vector<SeenCall> calls;

 private:
  void restart() override {
    calls.clear();
    elements_by_line_.clear();
    if (before_ != nullptr) before_->restart();
  }

  std::vector<Cell> see_call(Family family, std::span<const Value> arguments) override {
    std::vector<Cell> replacement = before_ != nullptr ? before_->see_call(family, arguments) : std::vector<Cell>();
    const auto line = static_cast<int>(template_line);
    SeenCall call{.datum = replacement.empty() ? elements_in(arguments[0]) : replacement};
    call.observation = {family, line, elements_by_line_[line],
                        arguments[0].rank() > 0 ? arguments[0].storage().indexmin() : 0, numbers_in(call.datum)};
    elements_by_line_[line] += call.datum.size();
    for (const Value& argument : arguments.subspan(1))
      call.observation.arguments.push_back(numbers_in(elements_in(argument)));
    calls.push_back(std::move(call));
    return replacement;
  }

  void see_result(const Value& result) override { calls.back().results = elements_in(result); }

  DensityWatcher* before_;
  std::map<int, std::size_t> elements_by_line_;
};

bool is_computed(const SeenCall& call) {
  return std::ranges::any_of(call.datum, [](Cell each) { return tape.is_live(each); });
}

/// A variable as sign * (datum - predicted). The sign is 0 if it is not written so.
struct Difference {
  double datum = 0, sign = 0;
};

Difference difference_at(const Graph& graph, Ref ref) {
  constexpr int most_further_terms = 8;  // As in y - a - b * x + c, where the datum comes first.
  for (int terms = 0;
       terms <= most_further_terms && !is_constant(ref) && graph.nodes[ref].kind == Node::Kind::elementary; ++terms) {
    const Node& node = graph.nodes[ref];
    const Ref a = node.fields[0], b = node.fields[1];
    if (node.op == Op::subtract && is_constant(a)) return {graph.constant(a), 1};
    if (node.op == Op::subtract && is_constant(b) && terms == 0) return {graph.constant(b), -1};
    if (node.op != Op::subtract && node.op != Op::add) break;
    ref = is_constant(a) ? b : a;
  }
  return {};
}

/// Turns the normal densities of differences into ones of their data. A datum of 0 leaves no subtraction on the tape,
/// so one line is taken to have one form throughout, if most of its elements show it.
void find_data_in_differences(std::vector<SeenCall>& calls, const LinedRecording& recording) {
  std::vector<SeenCall*> computed;
  std::vector<Cell> cells;
  for (SeenCall& call : calls) {
    const Family family = call.observation.family;
    if ((family != Family::normal && family != Family::multivariate_normal) || !is_computed(call)) continue;
    computed.push_back(&call);
    cells.insert(cells.end(), call.datum.begin(), call.datum.end());
  }
  if (computed.empty()) return;
  const Graph graph(tape, recording.inputs(), recording.objective(), std::vector<bool>(tape.entries().size(), false),
                    {}, cells);
  struct Votes {
    double signs = 0, elements = 0;
  };
  std::map<int, Votes> by_line;
  auto ref = graph.named.begin();
  for (const SeenCall* call : computed) {
    Votes& votes = by_line[call->observation.line];
    for (std::size_t i = 0; i < call->datum.size(); ++i)
      votes = {votes.signs + difference_at(graph, *ref++).sign, votes.elements + 1};
  }
  ref = graph.named.begin();
  for (SeenCall* call : computed) {
    Observation& seen = call->observation;
    const auto first = std::exchange(ref, ref + std::ssize(seen.data));
    const Votes votes = by_line[seen.line];
    if (2 * std::fabs(votes.signs) <= votes.elements) continue;
    seen.difference_sign = std::copysign(1.0, votes.signs);
    std::vector<double> means;
    for (std::size_t i = 0; i < seen.data.size(); ++i) {
      const double datum = difference_at(graph, first[static_cast<std::ptrdiff_t>(i)]).datum;
      means.push_back(datum - seen.difference_sign * (seen.data[i] - seen.argument(0, i)));
      seen.data[i] = datum;
    }
    seen.arguments[0] = std::move(means);
  }
}

bool is_of_shares(const Observation& seen) {
  const auto is_whole = [](double count) { return count == std::round(count); };
  return (seen.family == Family::multinomial || seen.family == Family::dirichlet_multinomial) &&
         std::accumulate(seen.data.begin(), seen.data.end(), 0.0) < 1.5 && !std::ranges::all_of(seen.data, is_whole);
}

/// Decides which of a call's elements count, and returns what keeps any from it.
std::string weigh(SeenCall& call) {
  Observation& seen = call.observation;
  seen.counts.assign(seen.data.size(), false);
  std::string obstacle;
  for (std::size_t i = 0; i < seen.data.size() && !call.results.empty(); ++i) {
    const double weight = std::fabs(tape.adjoint(call.results[call.results.size() == 1 ? 0 : i]));
    if (weight == 0) continue;
    if (seen.difference_sign == 0 && is_computed(call))
      return "its first argument is computed, and is not a datum less a prediction";
    if (i == 0 && is_of_shares(seen)) return "its counts add up to 1 or less, so they are shares and not counts";
    seen.counts[i] = std::fabs(weight - 1) < 1e-9;
    if (!seen.counts[i]) obstacle = fmt::format("its density has a weight of {:.3g}, or is part of a mixture", weight);
  }
  return obstacle;
}

}  // namespace

ObservedData observe_data(const Problem& problem, const Vector& x) {
  CallCollector collector;
  const LinedRecording recording(problem, x);
  find_data_in_differences(collector.calls, recording);
  const std::map<int, double> terms = recording.terms_by_line();
  tape.differentiate(recording.objective());

  ObservedData found;
  std::map<int, LineCoverage> lines;
  for (SeenCall& call : collector.calls) {
    const std::string obstacle = weigh(call);
    Observation& seen = call.observation;
    const auto count = static_cast<std::size_t>(std::count(seen.counts.begin(), seen.counts.end(), true));
    if (count == 0 && obstacle.empty()) continue;
    LineCoverage& line = lines.try_emplace(seen.line, LineCoverage{seen.line}).first->second;
    if (!obstacle.empty()) line.obstacle = obstacle;
    if (count == 0) continue;
    line.data += count;
    line.density = name_of(seen.family);
    found.observations.push_back(std::move(seen));
  }
  for (const auto& [line, term] : terms)
    lines.try_emplace(line, LineCoverage{line, 0, "", "its distribution is not known"});
  for (auto& [number, line] : lines) found.lines.push_back(std::move(line));
  return found;
}

EffectDraws::EffectDraws(Problem& problem, const Estimate& estimate) {
  problem.integrate_effects();
  if (problem.integration() != nullptr) spread_ = problem.integration()->spread_at(estimate.point().x);
}

void EffectDraws::draw(RandomStream& random) const {
  if (!spread_) return;
  Vector standard(spread_->mode.size());
  for (double& each : standard) each = random.normal();
  const Vector drawn = spread_->mode + spread_->factor.colour(standard);
  const double* next = drawn.data();
  for (const auto& [effects, cells] : parts_that_are(Roles::Use::integrated)) {
    for (Cell* cell : cells)
      *cell = {effects->is_bounded() ? std::clamp(*next++, effects->minb, effects->maxb) : *next++, 0};
  }
}

}  // namespace admb
