#include "admb/model/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <queue>

#include "admb/base/files.hpp"
#include "admb/base/warning_log.hpp"
#include "admb/device/profile.hpp"
#include "admb/model/ad_comm.hpp"
#include "admb/model/findings.hpp"
#include "report_page.hpp"

namespace admb {
namespace {

using Json = nlohmann::ordered_json;
using Hessian = Findings::Hessian;
using Quantity = Findings::Quantity;

constexpr double normal_95 = 1.959963984540054;
constexpr std::size_t most_in_matrix = 3000, most_pairs = 30, most_steps = 300;

template <class Items, class Function>
Json list_of(const Items& items, const Function& function) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(function(item));
  return list;
}

bool is_near_bound(const Quantity& each) {
  return std::min(each.value - each.low, each.high - each.value) < 0.01 * (each.high - each.low);
}

class Verdict {
 public:
  enum Level { good, doubtful, bad };

  explicit Verdict(const Findings& found) {
    judge_fit(found);
    if (found.sampling && found.sampling->complaints.empty())
      add("Sampling", good, "R-hat and the effective sample sizes are good, and nothing diverged");
    for (std::size_t i = 0; found.sampling && i < found.sampling->complaints.size(); ++i)
      add("Sampling", doubtful, found.sampling->complaints[i]);
    if (found.replicates)
      add("Replicates", found.replicates->has_better_optimum ? bad : good, found.replicates->verdict);
  }

  [[nodiscard]] Json json() const {
    const char* summary = !is_fitted_       ? "Nothing was fitted in this run"
                          : !has_converged_ ? "The fit did not converge"
                          : worst_ == bad   ? "The fit converged, but its results are not to be trusted"
                          : worst_ == good  ? "The fit converged"
                                            : "The fit converged, with points to check";
    return {{"converged", has_converged_}, {"level", names[worst_]}, {"summary", summary}, {"checks", checks_}};
  }

 private:
  static constexpr std::array names{"good", "doubtful", "bad"};

  void add(const char* subject, Level level, const std::string& text) {
    checks_.push_back({{"subject", subject}, {"level", names[level]}, {"text", text}});
    worst_ = std::max(worst_, level);
  }

  void judge_fit(const Findings& found) {
    is_fitted_ = !found.phases.empty() && found.phases.back().evaluations > 0;
    if (!is_fitted_) return add("Gradient", doubtful, "The minimiser did not run");
    const Findings::Phase& last = found.phases.back();
    has_converged_ = last.has_converged;
    const Quantity steepest =
        std::ranges::max(found.parameters, {}, [](const Quantity& each) { return std::fabs(each.gradient); });
    add("Gradient", has_converged_ ? good : bad,
        fmt::format("The largest component is {:.2g}, for {}; the limit is {:g}", last.steepest, steepest.name,
                    last.gradient_limit));
    if (found.hessian == Hessian::positive) {
      add("Hessian", good, "It is positive definite");
    } else if (found.hessian == Hessian::not_computed) {
      add("Hessian", doubtful, "It was not computed, so there are no standard errors");
    } else {
      add("Hessian", bad, "It is not positive definite; the warnings name the parameters");
    }
    const auto near = std::ranges::count_if(found.parameters, is_near_bound);
    add("Bounds", near > 0 ? doubtful : good,
        near == 0
            ? "No estimate is within 1% of a bound"
            : fmt::format("{}{} within 1% of a bound", std::ranges::find_if(found.parameters, is_near_bound)->name,
                          near == 1 ? " is" : fmt::format(" and {} more are", near - 1)));
    if (found.derivative_mismatches > 0) add("Derivatives", bad, "They disagree with finite differences");
  }

  Json checks_ = Json::array();
  Level worst_ = good;
  bool is_fitted_ = false, has_converged_ = false;
};

Json json_of(const Quantity& each) {
  return {{"name", each.name},
          {"value", each.value},
          {"se", each.error},
          {"lower95", each.value - normal_95 * each.error},
          {"upper95", each.value + normal_95 * each.error}};
}

Json parameter_json(const Quantity& each) {
  Json json = json_of(each);
  json.update({{"lower_bound", each.low},
               {"upper_bound", each.high},
               {"near_bound", is_near_bound(each)},
               {"gradient", each.gradient},
               {"phase", each.phase}});
  return json;
}

Json phase_json(const Findings::Phase& phase) {
  std::vector<Findings::Step> path;
  const std::size_t count = std::min(phase.path.size(), most_steps);
  path.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    path.push_back(phase.path[i == 0 ? 0 : i * (phase.path.size() - 1) / (count - 1)]);
  return {{"phase", phase.number},
          {"parameters", phase.parameters},
          {"iterations", phase.iterations},
          {"evaluations", phase.evaluations},
          {"converged", phase.has_converged},
          {"objective", phase.objective},
          {"max_gradient", phase.steepest},
          {"gradient_limit", phase.gradient_limit},
          {"path",
           {{"evaluations", list_of(path, std::mem_fn(&Findings::Step::evaluations))},
            {"objective", list_of(path, std::mem_fn(&Findings::Step::objective))},
            {"max_gradient", list_of(path, std::mem_fn(&Findings::Step::steepest))}}}};
}

double rounded(double x, double units) { return std::round(x * units) / units; }

Json strongest_pairs(const Findings& found) {
  struct Pair {
    float r;
    std::size_t row, column;
    bool operator<(const Pair& other) const { return std::fabs(r) > std::fabs(other.r); }
  };
  std::priority_queue<Pair> weakest_first;
  Pair next{0, 1, 0};
  for (const float r : found.correlations) {
    next.r = r;
    if (weakest_first.size() < most_pairs || next < weakest_first.top()) weakest_first.push(next);
    if (weakest_first.size() > most_pairs) weakest_first.pop();
    if (++next.column == next.row) next = {0, next.row + 1, 0};
  }
  Json pairs = Json::array();
  for (; !weakest_first.empty(); weakest_first.pop()) {
    const auto [r, row, column] = weakest_first.top();
    pairs.insert(pairs.begin(),
                 Json{{"a", found.parameters[column].name}, {"b", found.parameters[row].name}, {"r", rounded(r, 1e4)}});
  }
  return pairs;
}

Json profile_json(const Findings::Profile& profile) {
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

Json sampling_json(const Findings::Sampling& sampling) {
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
  const auto chain_json = [](const Findings::Chain& chain) {
    return Json{{"iterations", chain.iterations},   {"warmup", chain.warmup},
                {"acceptance", chain.acceptance},   {"step", chain.step},
                {"divergences", chain.divergences}, {"at_max_treedepth", chain.deepest_trees},
                {"evaluations", chain.evaluations}};
  };
  return {{"method", sampling.method},
          {"chains", list_of(sampling.chains, chain_json)},
          {"pooled_chains", sampling.pooled_chains},
          {"draws_per_chain", sampling.draws_each},
          {"quantities", std::move(quantities)}};
}

Json replicates_json(const Findings::Replicates& replicates) {
  const auto row_json = [](const Findings::Replicate& row) {
    return Json{
        {"replicate", row.index},       {"seed", row.seed},       {"status", row.status},  {"objective", row.objective},
        {"max_gradient", row.steepest}, {"optimum", row.optimum}, {"message", row.message}};
  };
  return {{"better_optimum", replicates.has_better_optimum}, {"rows", list_of(replicates.rows, row_json)}};
}

/// All but the matrix of correlations.
Json report_json(const std::filesystem::path& file) {
  const Findings& found = findings();
  const bool has_errors = found.hessian == Hessian::positive || found.hessian == Hessian::doubtful;
  const auto stage_json = [](const Findings::Stage& stage) {
    return Json{{"stage", stage.name}, {"seconds", stage.seconds}};
  };
  return {{"format", 1},
          {"model", file.stem().string()},
          {"arguments", std::vector<std::string>(ad_comm::argv + 1, ad_comm::argv + ad_comm::argc)},
          {"version", ADMB_VERSION},
          {"verdict", Verdict(found).json()},
          {"warnings", warning_log()},
          {"objective", found.phases.empty() ? NAN : found.phases.back().objective},
          {"max_gradient", found.phases.empty() ? NAN : found.phases.back().steepest},
          {"parameters", list_of(found.parameters, parameter_json)},
          {"derived", list_of(found.derived, json_of)},
          {"correlations", has_errors ? Json{{"strongest", strongest_pairs(found)}} : Json()},
          {"phases", list_of(found.phases, phase_json)},
          {"derivative_check", {{"mismatches", found.derivative_mismatches}, {"summary", found.derivative_check}}},
          {"time",
           {{"stages", list_of(found.stages, stage_json)},
            {"replay", found.replay},
            {"kernels", profile::is_on() ? Json(profile::table()) : Json()}}},
          {"profiles", list_of(found.profiles, profile_json)},
          {"sampling", found.sampling ? sampling_json(*found.sampling) : Json()},
          {"replicates", found.replicates ? replicates_json(*found.replicates) : Json()}};
}

bool has_matrix() { return !findings().correlations.empty() && findings().parameters.size() <= most_in_matrix; }

std::string text_of(const Json& json) { return json.dump(-1, ' ', false, Json::error_handler_t::replace); }

}  // namespace

void write_json_report(const std::filesystem::path& file) {
  Json report = report_json(file);
  if (has_matrix())
    report["correlations"]["below_diagonal"] =
        list_of(findings().correlations, [](float r) { return rounded(r, 1e4); });
  write_file(file, text_of(report) + '\n');
}

void write_html_report(const std::filesystem::path& file) {
  Json report = report_json(file);
  if (has_matrix()) {
    // A letter for each, in steps of 1/25, which is as fine as a colour shows.
    std::string letters;
    for (const float r : findings().correlations) {
      const auto steps = static_cast<char>(std::lround(25 * std::fmin(std::fabs(r), 1)));
      letters += static_cast<char>((r < 0 ? 'a' : 'A') + steps);
    }
    report["correlations"]["letters"] = std::move(letters);
  }
  // With no < in it, nothing that a user wrote can end the element that holds it.
  std::string data;
  for (const char c : text_of(report)) c == '<' ? data += "\\u003c" : data += c;
  std::string page = report_page;
  const std::string_view place = "/* findings */";
  write_file(file, page.replace(page.find(place), place.size(), data));
}

}  // namespace admb
