#include "admb/output/report.hpp"

#include <algorithm>
#include <queue>

#include "admb/base/files.hpp"
#include "admb/output/json.hpp"
#include "report_page.hpp"

namespace admb {
namespace {

constexpr std::size_t most_in_matrix = 3000, most_pairs = 30, most_steps = 300, most_effects = 5000;

Json verdict_json(const Verdict& verdict) {
  const auto word_for = [](Verdict::Level level) {
    return std::array{"good", "doubtful", "bad"}[static_cast<int>(level)];
  };
  const auto check_json = [&](const Verdict::Check& check) {
    return Json{{"subject", check.subject}, {"level", word_for(check.level)}, {"text", check.text}};
  };
  return {{"converged", verdict.has_converged},
          {"level", word_for(verdict.level)},
          {"summary", verdict.summary},
          {"checks", list_of(verdict.checks, check_json)}};
}

Json parameter_json(const Quantity& each) {
  Json json = quantity_json(each);
  json.update({{"lower_bound", each.low},
               {"upper_bound", each.high},
               {"near_bound", each.is_near_bound()},
               {"gradient", each.gradient},
               {"phase", each.phase}});
  return json;
}

Json phase_json(const PhaseResult& phase) {
  std::vector<PhaseResult::Step> path;
  const std::size_t count = std::min(phase.path.size(), most_steps);
  path.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    path.push_back(phase.path[i == 0 ? 0 : i * (phase.path.size() - 1) / (count - 1)]);
  return {{"phase", phase.number},
          {"parameters", phase.fit.point.x.size()},
          {"iterations", phase.fit.iterations},
          {"evaluations", phase.fit.evaluations},
          {"converged", phase.has_converged()},
          {"objective", phase.objective},
          {"max_gradient", phase.steepest()},
          {"gradient_limit", phase.gradient_limit},
          {"path",
           {{"evaluations", list_of(path, std::mem_fn(&PhaseResult::Step::evaluations))},
            {"objective", list_of(path, std::mem_fn(&PhaseResult::Step::objective))},
            {"max_gradient", list_of(path, std::mem_fn(&PhaseResult::Step::steepest))}}}};
}

double rounded(double x, double units) { return std::round(x * units) / units; }

/// The parameters' correlations: the rows below the diagonal, one after another.
std::vector<float> correlations_below_diagonal(const Findings& found) {
  std::vector<float> below;
  if (!found.has_errors()) return below;
  found.uncertainty->correlations.for_each_row(std::ssize(found.parameters()),
                                               [&](Eigen::Index i, std::span<const double> row) {
                                                 for (const double r : row.first(i))
                                                   below.push_back(static_cast<float>(r));
                                               });
  return below;
}

Json strongest_pairs(const std::vector<float>& correlations, const std::vector<Quantity>& parameters) {
  struct Pair {
    float r;
    std::size_t row, column;
    bool operator<(const Pair& other) const { return std::fabs(r) > std::fabs(other.r); }
  };
  std::priority_queue<Pair> weakest_first;
  Pair next{0, 1, 0};
  for (const float r : correlations) {
    next.r = r;
    if (weakest_first.size() < most_pairs || next < weakest_first.top()) weakest_first.push(next);
    if (weakest_first.size() > most_pairs) weakest_first.pop();
    if (++next.column == next.row) next = {0, next.row + 1, 0};
  }
  Json pairs = Json::array();
  for (; !weakest_first.empty(); weakest_first.pop()) {
    const auto [r, row, column] = weakest_first.top();
    pairs.insert(pairs.begin(),
                 Json{{"a", parameters[column].name}, {"b", parameters[row].name}, {"r", rounded(r, 1e4)}});
  }
  return pairs;
}

Json profile_json(const Profile& profile) {
  using Sample = ProfileCurve::Sample;
  const std::vector<Sample> samples = profile.curve.samples();
  const auto limits_at = [&](double level) {
    const ProfileCurve::Interval shortest = profile.curve.minimum_width(level);
    const ProfileCurve::Interval ratio = profile.curve.likelihood_ratio(level);
    return Json{{"level", level},
                {"minimum_width", {shortest.low, shortest.high}},
                {"likelihood_ratio", {ratio.low, ratio.high}}};
  };
  const auto end_of = [](ProfileCurve::End end) {
    return std::array{"negligible", "edge", "open"}[static_cast<int>(end)];
  };
  return {{"name", profile.name},
          {"estimate", profile.estimate},
          {"se", profile.error},
          {"limits", list_of(std::array{0.9, 0.95, 0.975}, limits_at)},
          {"ends", list_of(profile.curve.ends(), end_of)},
          {"value", list_of(samples, std::mem_fn(&Sample::value))},
          {"rise", list_of(samples, std::mem_fn(&Sample::rise))},
          {"density", list_of(samples, std::mem_fn(&Sample::density))}};
}

Json sampling_json(const SampleSummary& sampling) {
  Json quantities = Json::array();
  for (std::size_t i = 0; i < sampling.names.size(); ++i) {
    const auto [mean, deviation, low, median, high, rhat, bulk, tail] = sampling.summaries[i];
    const double units = std::pow(10, std::clamp(2 - std::floor(std::log10(deviation)), -20.0, 20.0));  // For a plot.
    quantities.push_back(
        {{"name", sampling.names[i]},
         {"mean", mean},
         {"sd", deviation},
         {"q2.5", low},
         {"median", median},
         {"q97.5", high},
         {"rhat", rhat},
         {"ess_bulk", bulk},
         {"ess_tail", tail},
         {"trace",
          deviation > 0 ? list_of(sampling.traces[i], [&](double x) { return rounded(x, units); }) : Json::array()}});
  }
  const auto chain_json = [](const ChainFacts& chain) {
    return Json{{"iterations", chain.iterations},   {"warmup", chain.warmup},
                {"acceptance", chain.acceptance},   {"step", chain.step},
                {"divergences", chain.divergences}, {"at_max_treedepth", chain.deepest_trees},
                {"evaluations", chain.evaluations}, {"ebfmi", chain.fraction_of_missing_information}};
  };
  return {{"method", name_of(sampling.method)},
          {"chains", list_of(sampling.chains, chain_json)},
          {"pooled_chains", sampling.pooled_chains},
          {"draws_per_chain", sampling.draws_each},
          {"quantities", std::move(quantities)}};
}

Json replicates_json(const Replicates& replicates) {
  const auto row_json = [](const Replicate& row) {
    return Json{{"replicate", row.index},         {"seed", row.seed},
                {"status", row.status()},         {"objective", row.objective()},
                {"max_gradient", row.steepest()}, {"optimum", row.optimum},
                {"message", row.failure}};
  };
  return {{"better_optimum", replicates.has_better_optimum()}, {"rows", list_of(replicates.rows, row_json)}};
}

Json start_json(const StartOutcome& start) {
  return {{"start", start.run.index},     {"minimiser", start.minimiser},       {"jitter", start.jitter},
          {"status", start.run.status()}, {"objective", start.run.objective()}, {"max_gradient", start.run.steepest()},
          {"message", start.run.failure}};
}

Json role_json(const RoleRequest& request) {
  const auto selector_json = [](const Selector& each) {
    return Json{{"selector", each.text}, {"value", each.setting ? each.number() : NAN}};
  };
  return {{"role", request.selectors[0].flag.substr(1)}, {"elements", list_of(request.selectors, selector_json)}};
}

Json effect_checks_json(const EffectChecks& checks) {
  const auto variance_json = [](const EffectChecks::Variance& each) {
    return Json{{"name", in_r_notation(each.name)},
                {"log_sd_terms_needed", each.needed},
                {"log_sd_terms_found", each.found},
                {"normalised", std::isnan(each.needed) ? Json() : Json(!each.lacks_constant)},
                {"degenerate", each.is_degenerate}};
  };
  return {{"variances", list_of(checks.variances, variance_json)},
          {"sampled_less_laplace", checks.sampled_less_laplace}};
}

Json corrected_json(const CorrectedValue& each) {
  return {{"name", each.name}, {"estimate", each.estimate}, {"corrected", each.corrected}};
}

/// All but the matrix of correlations.
Json report_json(const std::filesystem::path& file, const Findings& found, const Review& review, const RunLog& log,
                 const std::vector<float>& correlations) {
  const Estimate& estimate = found.estimate;
  const auto stage_json = [](const RunLog::Stage& stage) {
    return Json{{"stage", stage.name}, {"seconds", stage.seconds}};
  };
  return {
      {"format", 1},
      {"model", file.stem().string()},
      {"arguments", log.arguments},
      {"version", ADMB_VERSION},
      {"verdict", verdict_json(verdict_on(found))},
      {"warnings", log.warnings},
      {"objective", estimate.is_empty() ? NAN : estimate.objective()},
      {"max_gradient", estimate.is_empty() ? NAN : estimate.phases.back().steepest()},
      {"parameters", list_of(found.parameters(), parameter_json)},
      {"derived", list_of(found.derived(), quantity_json)},
      {"effects", found.effects.size() <= most_effects ? list_of(found.effects, quantity_json) : Json::array()},
      {"review", review_json(review)},
      {"roles", list_of(log.roles, role_json)},
      {"effect_checks", found.effect_checks ? effect_checks_json(*found.effect_checks) : Json()},
      {"corrected", list_of(found.corrected, corrected_json)},
      {"correlations",
       found.has_errors() ? Json{{"strongest", strongest_pairs(correlations, found.parameters())}} : Json()},
      {"phases", list_of(estimate.phases, phase_json)},
      {"derivative_check", {{"mismatches", estimate.derivative_mismatches}, {"summary", estimate.derivative_check}}},
      {"time",
       {{"stages", list_of(log.stages, stage_json)},
        {"replay", log.replay},
        {"kernels", log.kernels ? Json(*log.kernels) : Json()}}},
      {"profiles", list_of(found.profiles, profile_json)},
      {"sampling", found.sampling ? sampling_json(*found.sampling) : Json()},
      {"replicates", found.replicates ? replicates_json(*found.replicates) : Json()},
      {"starts", list_of(found.starts, start_json)}};
}

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

void write_json_report(const std::filesystem::path& file, const Findings& findings, const Review& review,
                       const RunLog& log) {
  const std::vector<float> correlations = correlations_below_diagonal(findings);
  Json report = report_json(file, findings, review, log, correlations);
  if (!correlations.empty() && findings.parameters().size() <= most_in_matrix)
    report["correlations"]["below_diagonal"] = list_of(correlations, [](float r) { return rounded(r, 1e4); });
  write_file(file, text_of(report) + '\n');
}

void write_html_report(const std::filesystem::path& file, const Findings& findings, const Review& review,
                       const RunLog& log) {
  const std::vector<float> correlations = correlations_below_diagonal(findings);
  Json report = report_json(file, findings, review, log, correlations);
  if (!correlations.empty() && findings.parameters().size() <= most_in_matrix) {
    // A letter for each, in steps of 1/25, which is as fine as a colour shows.
    std::string letters;
    for (const float r : correlations) {
      const auto steps = static_cast<char>(std::lround(25 * std::fmin(std::fabs(r), 1)));
      letters += static_cast<char>((r < 0 ? 'a' : 'A') + steps);
    }
    report["correlations"]["letters"] = std::move(letters);
  }
  // With no < in it, nothing that a user wrote can end the element that holds it.
  std::string data;
  for (const char c : text_of(report)) data += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  std::string page = report_page;
  const std::string_view place = "/* findings */";
  write_file(file, page.replace(page.find(place), place.size(), data));
}

}  // namespace admb
