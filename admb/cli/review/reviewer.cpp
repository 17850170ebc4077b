#include "admb/cli/review/reviewer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "admb/base/asked_flags.hpp"
#include "admb/base/files.hpp"
#include "admb/cli/start_up.hpp"
#include "admb/model/file_names.hpp"
#include "admb/output/replicate_files.hpp"
#include "admb/output/review/review_tables.hpp"

namespace admb {
namespace {

/// Warns, and has the verdict say so too.
void complain(Findings& found, const char* subject, Verdict::Level level, const std::string& text) {
  warn(text);
  found.further_checks.push_back({subject, level, text.substr(0, text.find('\n'))});
}

/// If this run fails, an older table must not pass for its own.
std::string cleared_file(const char* extension) {
  std::string file = model_file(extension);
  std::filesystem::remove(file);
  return file;
}

void require_one_fit(const Scenario& scenario) {
  constexpr std::array refused{"scenarios", "retro", "simulate", "replicates", "wd",   "noest",
                               "mceval",    "check", "bench",    "names",      "help", "version"};
  for (const std::string& word : scenario.words) {
    if (!is_flag(word)) continue;
    const std::string bare = word.substr(word.starts_with("--") ? 2 : 1);
    const bool is_models_own =
        is_models_flag(word) && (bare == "scenarios" || bare == "retro" || bare == "simulate" || bare == "names");
    if ((std::ranges::count(refused, bare) > 0 && !is_models_own) || bare.starts_with("job_"))
      throw Error(scenario.place,
                  fmt::format("a scenario is one fit in a folder of its own, so it cannot have {}", word));
  }
}

std::vector<Scenario> peels_of(const Selector& peel_switch, int count) {
  const auto [object, places] = select(peel_switch, DeclaredAs::data);
  if (object.role != DeclaredAs::data || places.size() != 1)
    throw peel_switch.error(
        "the switch must be one number of DATA_SECTION, which tells the model how many years to leave out");
  std::vector<Scenario> peels;
  for (int peel = 1; peel <= std::abs(count); ++peel)
    peels.push_back(
        {fmt::format("peel_{}", peel), {"--set", fmt::format("{}={}", peel_switch.text, count < 0 ? -peel : peel)}});
  return peels;
}

std::string note_of_arrays_without_rho(const std::vector<Quantity>& tracked, const std::vector<MohnsRho>& series) {
  std::set<std::string> arrays;
  for (const Quantity& each : tracked) {
    if (const IndexedName name(each.name); !name.indices.empty()) arrays.insert(name.object);
  }
  for (const MohnsRho& each : series) arrays.erase(IndexedName(each.name).object);
  if (arrays.empty()) return "";
  return fmt::format(
      "There is no rho for {}, where the peels' last years are not known or not there; see -last_year.\n",
      fmt::join(arrays, ", "));
}

/// A line that only some points have, by a branch, adds nothing at the others.
void fill_in_lines(std::vector<GridProfile>& profiles) {
  const auto line_number = [](const Quantity& part) {
    return part.name.starts_with("line_") ? std::stoi(part.name.substr(5)) : INT_MAX;
  };
  std::map<int, Quantity> zeros;
  for (const GridProfile& profile : profiles) {
    for (const GridPoint& point : profile.points) {
      for (const Quantity& part : point.parts) zeros[line_number(part)] = {part.name, 0};
    }
  }
  for (GridProfile& profile : profiles) {
    for (GridPoint& point : profile.points) {
      if (std::isnan(point.objective)) continue;
      std::map<int, Quantity> parts = zeros;
      for (const Quantity& part : point.parts) parts[line_number(part)] = part;
      point.parts.clear();
      for (const auto& [line, part] : parts) point.parts.push_back(part);
    }
  }
}

void check_profile(const GridProfile& profile, Findings& found) {
  std::vector<double> unreached, unconverged;
  const GridPoint* lowest = nullptr;
  for (const GridPoint& point : profile.points) {
    if (!point.has_converged) (std::isnan(point.objective) ? unreached : unconverged).push_back(point.value);
    if (point.objective < (lowest != nullptr ? lowest->objective : found.estimate.objective() - 0.01)) lowest = &point;
  }
  if (!unreached.empty()) {
    complain(found, "Profile", Verdict::Level::doubtful,
             fmt::format("no fit could hold {} at {:g}", profile.name, fmt::join(unreached, ", ")));
  }
  if (!unconverged.empty()) {
    complain(found, "Profile", Verdict::Level::doubtful,
             fmt::format("the fits with {} at {:g} did not converge, so the profile is not to be trusted there",
                         profile.name, fmt::join(unconverged, ", ")));
  }
  if (lowest != nullptr) {
    complain(
        found, "Profile", Verdict::Level::bad,
        fmt::format(
            "the profile of {} is lower by {:.3g} at {:g} than at the estimate, so the fit is not at the best "
            "optimum{}",
            profile.name, found.estimate.objective() - lowest->objective, lowest->value,
            lowest->has_converged ? "" : "; that fit did not converge, so the objective may have no minimum at all"));
  }
}

/// Repeats the first few of a run's warnings that the base fit did not have in other numbers. Returns whether it had
/// any.
bool pass_on_warnings(const std::vector<std::string>& warnings, const std::vector<std::string>& of_base,
                      const Scenario& scenario) {
  constexpr int most_passed_on = 3;
  const auto without_numbers = [](std::string text) {
    std::erase_if(text, [](char c) { return std::string_view("0123456789.+-e").find(c) != std::string_view::npos; });
    return text;
  };
  int count = 0;
  for (const std::string& text : warnings) {
    if (std::ranges::count(of_base, without_numbers(text), without_numbers) > 0) continue;
    if (++count <= most_passed_on) warn(fmt::format("in {}: {}", scenario.name, text), scenario.place);
  }
  return count > 0;
}

constexpr const char* no_data_covered =
    "no line gives data to a library density, such as dnorm, dpois or dmultinom, so ";

}  // namespace

Reviewer::Reviewer(Problem& problem, const ReviewOptions& asked, const RunOptions& options, const Console& console)
    : problem_(problem),
      asked_(asked),
      options_(options),
      console_(console),
      tracker_(asked.tracked, options.job.home.has_value()),
      grids_(grid_requests(asked.profiled)) {
  for (const Selector& setting : asked.settings) require_settable(setting);
  if (asked.scenario_file) scenarios_ = read_scenarios(*asked.scenario_file);
  for (const Scenario& scenario : scenarios_) require_one_fit(scenario);
  if (asked.peel_switch) peels_ = peels_of(*asked.peel_switch, asked.peels);
}

void Reviewer::note_estimate(const Findings& found) {
  if (!asked_.tracked.empty() || asked_.has_further_runs()) tracked_ = track_estimate(problem_, found, tracker_);
  if (!asked_.tracked.empty()) results_.tracked = tracked_;
  if (asked_.writes_table) write_file(model_file(".estimates.csv"), tidy_csv(tidy_table(found, results_.tracked)));
  for (const GridRequest& grid : grids_) {
    if (std::optional<GridProfile> profile = plan_profile(problem_, found, grid))
      results_.profiles.push_back(std::move(*profile));
  }
}

void Reviewer::review(Findings& found) {
  if (asked_.finds_residuals) find_residuals(found);
  if (!results_.profiles.empty()) run_profiles(found);
  if (!scenarios_.empty()) run_scenarios(found);
  if (!peels_.empty()) run_retrospective(found);
  if (asked_.simulations > 0) run_simulations(found);
  if (!asked_.finds_residuals && asked_.simulations == 0) return;
  std::optional<Problem::SdPhase> as_after_errors;
  if (found.uncertainty) as_after_errors.emplace();
  problem_.return_to(found.estimate);
}

void Reviewer::find_residuals(Findings& found) {
  const std::string file = cleared_file(".residuals.csv");
  const Residuals& residuals =
      results_.residuals.emplace(quantile_residuals(problem_, found.estimate, replicate_seed()));
  write_file(file, residuals_csv(residuals));
  console_.say(fmt::format("\nResiduals, in {}:\n{}", file, coverage_table(residuals.lines, residuals.values)));
  if (residuals.values.empty()) warn(std::string(no_data_covered) + "there are no residuals");
}

void Reviewer::run_profiles(Findings& found) {
  const std::string file = cleared_file(".profile.csv");
  std::vector<PlannedRun> runs;
  for (const GridProfile& profile : results_.profiles) {
    for (const ProfileSegment& segment : profile.segments) {
      const auto prepare = [&](const std::filesystem::path& folder) {
        write_phase_ends(folder / base_fit_file, found.estimate.phases);
        return ReviewTask{.segment = segment};
      };
      const std::string summary = fmt::format("{} {}", profile.name, fmt::join(segment.values, " "));
      runs.push_back({fmt::format("{:03}_{}", runs.size() + 1, folder_name_for(IndexedName(profile.name).object)),
                      {},
                      summary,
                      prepare});
    }
  }
  const RunBatch batch("profiles", runs, found.estimate.objective(), options_, console_);
  batch.warn_of_failures();

  std::size_t run = 0;
  for (GridProfile& profile : results_.profiles) {
    for (const ProfileSegment& segment : profile.segments) {
      std::vector<GridPoint> points = batch.result(run++).value_or(ReviewResult()).points;
      while (points.size() < segment.values.size()) points.push_back({segment.values[points.size()]});
      std::ranges::move(points, std::back_inserter(profile.points));
    }
    std::ranges::sort(profile.points, {}, &GridPoint::value);
    console_.say(profile_table(profile, found.estimate.objective()));
    check_profile(profile, found);
  }
  if (asked_.tracked.empty()) fill_in_lines(results_.profiles);
  write_file(file, profile_csv(results_.profiles));
  console_.say(fmt::format("The parts of the objective are in {}.\n", file));
}

std::vector<ComparedRun> Reviewer::compare(const std::string& kind, const std::vector<Scenario>& scenarios,
                                           Findings& found) const {
  std::vector<PlannedRun> planned;
  planned.reserve(scenarios.size());
  const NamedStartingValues start = starting_values_from_file();
  for (const Scenario& scenario : scenarios) {
    const bool has_own_start =
        std::ranges::any_of(scenario.words, [](const std::string& word) { return word.ends_with("-binp"); });
    const auto prepare = [&start, has_own_start](const std::filesystem::path& /*folder*/) {
      return has_own_start ? ReviewTask() : ReviewTask{.start = start};
    };
    planned.push_back({folder_name_for(scenario.name), scenario.words, "", prepare});
  }
  const RunBatch batch(kind, planned, found.estimate.objective(), options_, console_);

  std::vector<ComparedRun> runs{{"base", "", found.outcome(), tracked_}};
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): the loop adds to the warnings.
  const std::vector<std::string> of_base = kept_warnings();
  std::vector<std::string> doubtful;
  for (std::size_t i = 0; i < scenarios.size(); ++i) {
    const Scenario& scenario = scenarios[i];
    ComparedRun& run = runs.emplace_back(ComparedRun{scenario.name, fmt::format("{}", fmt::join(scenario.words, " "))});
    run.failure = batch.failure(i);
    if (!run.failure.empty()) continue;
    ReviewResult result = batch.result(i).value_or(ReviewResult());
    if (pass_on_warnings(result.warnings, of_base, scenario) || !result.outcome.has_converged)
      doubtful.push_back(run.name);
    run.outcome = std::move(result.outcome);
    run.tracked = std::move(result.tracked);
  }
  console_.say(comparison_table(runs));
  batch.warn_of_failures();
  if (const int failed = batch.failure_count(); failed > 0)
    found.further_checks.push_back(
        {"Further runs", Verdict::Level::doubtful, fmt::format("{} of {} {} failed", failed, scenarios.size(), kind)});
  if (!doubtful.empty())
    found.further_checks.push_back({"Further runs", Verdict::Level::doubtful,
                                    fmt::format("{} drew warnings, or did not converge", fmt::join(doubtful, ", "))});
  return runs;
}

void Reviewer::run_scenarios(Findings& found) {
  const std::string file = cleared_file(".scenarios.csv");
  results_.scenarios = compare("scenarios", scenarios_, found);
  write_file(file, comparison_csv(results_.scenarios));
  console_.say(fmt::format("The tracked values are in {}.\n", file));
}

void Reviewer::run_retrospective(Findings& found) {
  const std::string of_runs = cleared_file(".retro.csv"), of_rho = cleared_file(".rho.csv");
  Retrospective& retrospective = results_.retrospective.emplace(Retrospective{compare("peels", peels_, found)});
  retrospective.series = mohns_rho(retrospective.runs, asked_.last_year);
  write_files({{of_runs, comparison_csv(retrospective.runs)}, {of_rho, rho_csv(retrospective.series)}});
  console_.say(fmt::format("{}See {} and {}.\n", rho_table(retrospective.series), of_rho, of_runs));

  const std::span<const ComparedRun> peels = std::span(retrospective.runs).subspan(1);
  const auto has_failed = [](const ComparedRun& run) { return !run.outcome; };
  const auto is_as_base = [&](const ComparedRun& run) {
    return run.outcome && run.outcome->objective == found.estimate.objective();
  };
  if (std::ranges::all_of(peels, has_failed)) {
    warn("every peel failed, so there is no Mohn's rho");
  } else if (const auto same = std::ranges::find_if(peels, is_as_base); same != peels.end()) {
    complain(found, "Retrospective", Verdict::Level::doubtful,
             fmt::format("{} has the objective of the base fit, so it left out no data\nhint: is {} the model's "
                         "switch, and is it 0 in "
                         "the base fit? If it counts down, give a negative number of peels",
                         same->name, asked_.peel_switch->text));
  } else if (!retrospective.series.empty()) {
    if (!asked_.tracked.empty()) console_.say(note_of_arrays_without_rho(tracked_, retrospective.series));
  } else {
    warn(asked_.last_year
             ? fmt::format("there is no Mohn's rho, since no tracked array has the years before {}", *asked_.last_year)
             : "there is no Mohn's rho, since no tracked array is shorter in the peels\nhint: -track names the arrays; "
               "if "
               "they keep their length, -last_year gives the base fit's last year of data");
  }
}

void Reviewer::run_simulations(Findings& found) {
  const std::string file = cleared_file(".simulation.csv");
  const Simulator simulator(problem_, found, tracker_, tracked_);
  console_.say("\nData to simulate:\n" + coverage_table(simulator.at_estimate().lines));
  if (simulator.at_estimate().is_empty()) return warn(std::string(no_data_covered) + "nothing can be simulated");

  const CommandLine flags = program_flags();
  std::vector<PlannedRun> runs;
  for (int number = 1; number <= asked_.simulations; ++number) {
    const int seed = seed_of(number, flags);
    runs.push_back({fmt::format("{:04}", number),
                    {},
                    std::to_string(seed),
                    [&simulator, seed](const std::filesystem::path& /*folder*/) {
                      return ReviewTask{.data = simulator.data(seed)};
                    }});
  }
  const RunBatch batch("simulations", runs, found.estimate.objective(), options_, console_);

  SelfTest& test =
      results_.self_test.emplace(SelfTest{asked_.simulations, batch.failure_count(), 0, simulator.at_estimate().lines});
  RecoveryTally tally;
  for (int i = 0; i < asked_.simulations; ++i) {
    if (!batch.failure(i).empty()) continue;
    ReviewResult result = batch.result(i).value_or(ReviewResult());
    if (!result.outcome.has_converged) {
      ++test.unconverged;
      continue;
    }
    std::vector<Quantity>& estimates = result.outcome.parameters;
    std::ranges::move(result.outcome.derived, std::back_inserter(estimates));
    std::ranges::move(result.tracked, std::back_inserter(estimates));
    tally.add(simulator.truth(seed_of(i + 1, flags)), estimates);
  }
  test.quantities = tally.results();
  write_file(file, recovery_csv(test.quantities));
  console_.say(fmt::format("{}See {}.\n", recovery_table(test.quantities), file));
  batch.warn_of_failures();
  if (test.failed + test.unconverged > 0) {
    complain(found, "Simulation", Verdict::Level::doubtful,
             fmt::format("of {} simulations, {} failed and {} did not converge; bias and coverage leave those out",
                         test.runs, test.failed, test.unconverged));
  }
}

}  // namespace admb
