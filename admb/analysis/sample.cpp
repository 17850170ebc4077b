#include "admb/analysis/sample.hpp"

#include <fmt/format.h>

#include "admb/base/interruption.hpp"
#include "admb/device/profile.hpp"
#include "admb/model/reported.hpp"

namespace admb {
namespace {

class DrawsInMemory final : public ChainRecorder {
 public:
  explicit DrawsInMemory(std::size_t columns) : columns_(columns) {}

  void keep(const Posterior& posterior, const ChainRun& run, const Transition& /*made*/) override {
    if (run.chain.iteration() > run.chain.settings().warmup) rows.push_back(draw_row(posterior, run.chain, columns_));
  }
  void discard() override { rows.clear(); }

  std::vector<std::vector<double>> rows;

 private:
  std::size_t columns_;
};

Draws draw_in_memory(Problem& problem, const Uncertainty& uncertainty, const SampleRequest& request) {
  Posterior posterior(problem, request.samples_effects);
  ChainStart start{.position = posterior.position_of(posterior.active().natural_values())};
  if (uncertainty.verdict != Uncertainty::Verdict::unusable) start.shape = *uncertainty.covariance;
  std::vector<std::string> names = draw_names(posterior, request.keeps_derived);
  Draws draws{request.sampler.method, {}, 0, names, posterior.names().size(), DrawTable(names.size())};
  for (Chain& chain : start_chains(posterior, request.sampler, start, request.chains, request.seed)) {
    ChainRun run{std::move(chain), static_cast<int>(draws.chains.size()) + 1, request.thinning, request.iterations};
    DrawsInMemory kept(names.size());
    run_chain(posterior, run, kept);
    if (run.chain.iteration() < run.end) throw Error("", "sampling was interrupted");
    draws.chains.push_back(ChainFacts::of(run.chain));
    if (!kept.rows.empty()) ++draws.pooled_chains;
    for (const std::vector<double>& row : kept.rows) draws.table.add(row);
  }
  return draws;
}

}  // namespace

void run_chain(Posterior& posterior, ChainRun& run, ChainRecorder& recorder, const ChainPace& pace) {
  const Interruption interruption;
  const profile::Stopwatch watch;
  const double time_limit = 60 * pace.minutes.value_or(HUGE_VAL);
  const auto is_kept = [&](std::int64_t i) { return (i - 1) % run.thinning == 0; };
  const auto is_shown = [&](std::int64_t i) { return pace.refresh > 0 && (i % pace.refresh == 0 || i == run.end); };
  const auto must_stop = [&](std::int64_t i) {
    return i >= run.end || Interruption::has_come() || watch.seconds() > time_limit;
  };
  const auto pauses = [&](std::int64_t i) {
    return is_kept(i) || is_shown(i) || must_stop(i) || recorder.is_checkpoint_due();
  };

  Chain& chain = run.chain;
  chain.refresh(posterior);
  const Chain at_start = chain;
  int wrong_predictions = posterior.replay().wrong_predictions();
  while (!must_stop(chain.iteration())) {
    const Transition made = chain.advance(posterior, pauses);
    if (posterior.replay().wrong_predictions() > wrong_predictions) {
      // Confirmations are few, so the replay may have been wrong at any earlier point too.
      warn(fmt::format("the model's own code disagreed with a replay, so chain {} makes iterations {} to {} again",
                       run.number, at_start.iteration() + 1, chain.iteration()));
      wrong_predictions = posterior.replay().wrong_predictions();
      chain = at_start;
      recorder.discard();
      chain.refresh(posterior);
      continue;
    }
    const std::int64_t i = chain.iteration();
    if (is_kept(i)) recorder.keep(posterior, run, made);
    if (is_shown(i)) posterior.observer().chain_advanced(run.number, i, run.end, i <= chain.settings().warmup);
    if (recorder.is_checkpoint_due()) recorder.checkpoint();
  }
}

std::optional<std::string> change_of_density(Posterior& posterior, const Chain& chain) {
  const Point& at = chain.at();
  const double now = posterior.start_at(at.x, chain.settings()).f;
  const auto differ = [&](double a, double b) { return std::fabs(a - b) > 1e-4 + 1e-8 * std::fabs(a); };
  // An objective that draws random numbers does not even agree with itself.
  if (!differ(now, at.f) || differ(now, posterior.start_at(at.x, chain.settings()).f)) return std::nullopt;
  return fmt::format("its last log density was {:.10g}, but the model now gives {:.10g}", -at.f, -now);
}

ChainFacts ChainFacts::of(const Chain& chain) {
  const Chain::Tally& tally = chain.tally();
  return {.iterations = chain.iteration(),
          .warmup = chain.settings().warmup,
          .divergences = tally.divergences,
          .deepest_trees = tally.deepest_trees,
          .evaluations = tally.evaluations,
          .acceptance = tally.acceptance / static_cast<double>(tally.iterations),
          .step = chain.step(),
          .fraction_of_missing_information = chain.energies().fraction_of_missing_information()};
}

std::vector<std::string> draw_names(const Posterior& posterior, bool with_derived) {
  std::vector<std::string> names = posterior.names();
  names.insert(names.begin(), "lp__");
  if (with_derived) std::ranges::move(reported_names(), std::back_inserter(names));
  return names;
}

std::vector<double> draw_row(const Posterior& posterior, const Chain& chain, std::size_t columns) {
  const Posterior::Draw& draw = posterior.draw();
  std::vector<double> row{-chain.at().f};
  row.insert(row.end(), draw.parameters.begin(), draw.parameters.end());
  row.insert(row.end(), draw.derived.begin(), draw.derived.end());
  row.resize(columns, NAN);
  return row;
}

Draws sample(Problem& problem, const Estimate& estimate, const Uncertainty& uncertainty, const SampleRequest& request) {
  Draws draws = draw_in_memory(problem, uncertainty, request);
  problem.return_to(estimate);
  return draws;
}

}  // namespace admb
