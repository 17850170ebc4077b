// A replicate leaves its results in MODEL.fit. Once it has also ended well, that becomes MODEL.done.
#include "admb/model/replicates.hpp"

#include <fmt/format.h>

#include <map>

#include "admb/base/archive.hpp"
#include "admb/base/files.hpp"
#include "admb/model/console.hpp"
#include "admb/model/fit_notes.hpp"
#include "admb/model/flags.hpp"
#include "admb/model/job_folder.hpp"
#include "admb/sampling/random_stream.hpp"

namespace admb {
namespace {

namespace fs = std::filesystem;
using Quantities = std::vector<Findings::Quantity>;

constexpr double same_objective = 1e-3;
constexpr const char* result_kind = "replicate 1";

struct Result {
  double objective = NAN, steepest = NAN;
  bool has_converged = false;
  Quantities parameters, derived;

  void store(Archive& archive) { archive(objective, steepest, has_converged, parameters, derived); }
};

/// What the replicates in a folder were made with.
struct Plan {
  int first_seed = 0;
  double jitter = 0, objective = 0;
  std::vector<std::string> flags;

  void store(Archive& archive) { archive(first_seed, jitter, objective, flags); }
};

CommandLine command_line() { return {ad_comm::argc, ad_comm::argv}; }
fs::path folder_of(int index) { return fs::path(model_file(".replicates")) / fmt::format("{:04}", index); }
fs::path file_of(int index, const char* extension) {
  return folder_of(index) / fs::path(model_file(extension)).filename();
}

Result own_result() {
  const Findings::Phase& last = findings().phases.back();
  return {last.objective, last.steepest, last.has_converged, findings().parameters, findings().derived};
}

/// Refuses to mix replicates that differ by design, and warns where they may.
void keep_to_plan(double objective, bool has_results) {
  const std::string folder = model_file(".replicates");
  const fs::path file = fs::path(folder) / "plan";
  const std::string hint = fmt::format("move or remove {} to make them all anew", folder);
  Plan plan{seed_of(1, command_line()), settings().after_fit.jitter, objective,
            command_line().without({"-replicates", "-replicate_seed", "-jitter", "-threads", "-html", "-json",
                                    "-display", "-iprint", "-nox", "-profile", "-device", "-wd"})};
  plan.flags.erase(plan.flags.begin());
  if (!has_results) {
    fs::create_directories(folder);
    return Archive::save(file, "plan 1", plan);
  }
  const auto before = Archive::load<Plan>(file, "plan 1", hint);
  if (before.first_seed != plan.first_seed || before.jitter != plan.jitter) {
    throw Error("", fmt::format("the replicates in {} were made with another {}\nhint: {}", folder,
                                before.jitter != plan.jitter ? "-jitter" : "-replicate_seed", hint));
  }
  if (std::fabs(before.objective - objective) > same_objective) {
    warn(
        fmt::format("the model or its data may have changed: the objective was {:.10g} when the first replicates were "
                    "made, and is {:.10g} now. They are kept; {}",
                    before.objective, objective, hint));
  } else if (before.flags != plan.flags) {
    warn(fmt::format("the first replicates were made with other flags (\"{}\"). They are kept; {}",
                     fmt::join(before.flags, " "), hint));
  }
}

/// Returns why each that failed did.
std::map<int, std::string> run_missing(const std::vector<int>& missing) {
  const int count = static_cast<int>(missing.size());
  std::map<int, JobFolder> running;
  std::map<int, std::string> failures;
  int finished = 0;
  JobList jobs{.count = count};
  jobs.prepare = [&](int i) {
    fs::remove_all(folder_of(missing[i]));
    const JobFolder& folder = running.try_emplace(i, folder_of(missing[i])).first->second;
    return folder.job({}, {"-replicate", std::to_string(missing[i])}, count);
  };
  jobs.finish = [&](int i, int status) {
    const JobFolder folder = std::move(running.extract(i).mapped());
    folder.tidy();
    std::error_code has_no_result;
    if (status == 0) fs::rename(file_of(missing[i], ".fit"), file_of(missing[i], ".done"), has_no_result);
    if (status != 0 || has_no_result) failures[missing[i]] = folder.failure(status);
    ++finished;
    if (finished * 10 / count > (finished - 1) * 10 / count)
      console::say(fmt::format("Replicates: {} of {} have ended\n", finished, count));
  };
  if (!run_jobs(jobs, jobs_at_once(count)))
    throw Error("", "the replicates were interrupted. Those that ended are kept, and the same command does the rest");
  return failures;
}

/// How a replicate's estimates fare in this run's objective. That is not the replicate's own if it had other data.
std::pair<std::string, double> compare(Objective& objective, const Result& result, const Result& base) {
  const auto name = &Findings::Quantity::name;
  if (!std::ranges::equal(result.parameters, base.parameters, {}, name, name)) return {"other objective", NAN};
  Vector natural(result.parameters.size());
  for (Eigen::Index i = 0; i < natural.size(); ++i) {
    const Findings::Quantity& own = base.parameters[i];
    natural[i] = std::fmin(std::fmax(result.parameters[i].value, own.low), own.high);
  }
  objective.value(internal_values(natural));
  const double here = value(*objective_function_value::pobjfun);
  if (here < base.objective - same_objective) return {"better", here};
  if (!(std::fabs(here - result.objective) <= same_objective)) return {"other objective", here};
  return {here <= base.objective + same_objective ? "same" : "worse", here};
}

/// A row for each replicate, and two columns for each quantity that any has.
std::string table_of(const std::vector<Findings::Replicate>& rows, const std::vector<Result>& results) {
  std::map<std::string, std::size_t> columns;
  std::string text = "replicate,seed,status,objective,max_gradient,optimum,message";
  for (const Result& result : results) {
    for (const Quantities* part : {&result.parameters, &result.derived}) {
      for (const Findings::Quantity& each : *part) {
        if (columns.try_emplace(each.name, 2 * columns.size()).second)
          text += fmt::format(",{},{}", csv_cell(each.name), csv_cell("se_" + each.name));
      }
    }
  }
  for (const auto& [index, seed, status, optimum, message, objective, steepest] : rows) {
    text += fmt::format("\n{},{},{},{},{},{},{}", index, seed, status, csv_cell(objective), csv_cell(steepest), optimum,
                        csv_cell(message));
    std::vector<double> cells(2 * columns.size(), NAN);
    for (const Quantities* part : {&results[index].parameters, &results[index].derived}) {
      for (const Findings::Quantity& each : *part) {
        cells[columns[each.name]] = each.value;
        cells[columns[each.name] + 1] = each.error;
      }
    }
    for (const double cell : cells) text += ',' + csv_cell(cell);
  }
  return text + '\n';
}

void print_summary(const Findings::Replicates& replicates) {
  constexpr std::size_t most_rows = 21, most_failures = 3;
  std::string text = "\n";
  std::map<std::string, int> by_status;
  for (const auto& [index, seed, status, optimum, message, objective, steepest] : replicates.rows) {
    if (index > 0) ++by_status[status];
    if (replicates.rows.size() > most_rows) continue;
    if (index == 0) text += "replicate        seed  status               objective   gradient  optimum\n";
    text +=
        fmt::format("{:9} {:11}  {:13} {:>16.10g} {:>10.2e}  {}\n", index, seed, status, objective, steepest, optimum);
  }
  text += fmt::format("Of {} replicates, {} converged, {} did not and {} failed; see {}.\n", replicates.rows.size() - 1,
                      by_status["converged"], by_status["not converged"], by_status["failed"],
                      model_file(".replicates.csv"));
  console::say(replicates.has_better_optimum ? text : text + replicates.verdict + '\n');
  std::size_t failures = 0;
  for (const Findings::Replicate& row : replicates.rows) {
    if (row.status == "failed" && ++failures <= most_failures)
      warn(fmt::format("replicate {} failed; see {}\n{}", row.index, (folder_of(row.index) / job_console).string(),
                       row.message));
  }
  if (replicates.has_better_optimum) warn(replicates.verdict);
}

}  // namespace

void jitter_starting_values(double size) {
  RandomStream random(replicate_seed());
  for (const initial_params* parameter : initial_params::varsptr) {
    if (parameter->phase_start < 0 || parameter->phase_start > initial_params::max_number_phases) continue;
    const double low = parameter->minb, high = parameter->maxb;
    for (Cell* cell : parameter->cells()) {
      const double shift = size * random.normal();
      double& x = cell->value;
      if (!parameter->is_bounded()) {
        x += shift * std::max(1.0, std::fabs(x));
      } else if (low < high) {
        const double share = x <= low ? 0.001 : x >= high ? 0.999 : (x - low) / (high - low);
        x = std::lerp(low, high, invlogit(std::log(share / (1 - share)) + std::clamp(2 * shift, -10.0, 10.0)));
      }
    }
  }
}

void run_replicates(Objective& objective, int count) {
  std::vector<Result> results{own_result()};
  const Result base = results[0];
  std::vector<int> missing;
  for (int index = 1; index <= count; ++index) {
    if (!fs::exists(file_of(index, ".done"))) missing.push_back(index);
  }
  keep_to_plan(base.objective, std::ssize(missing) < count);
  console::say(fmt::format("\nRunning {} replicates in {}; {} are done already\n", missing.size(),
                           model_file(".replicates"), count - missing.size()));
  fs::remove(model_file(".replicates.csv"));
  std::map<int, std::string> failures = run_missing(missing);

  Findings::Replicates& all = findings().replicates.emplace(Findings::Replicates{});
  std::map<std::string, int> by_optimum;
  std::pair<double, int> best{base.objective, 0};
  for (int index = 0; index <= count; ++index) {
    Findings::Replicate& row =
        all.rows.emplace_back(Findings::Replicate{index, seed_of(index, command_line()), "failed"});
    if (index > 0) results.emplace_back();
    if (failures.contains(index)) {
      row.message = failures[index];
      continue;
    }
    Result& result = results.back();
    if (index > 0) {
      result =
          Archive::load<Result>(file_of(index, ".done"), result_kind, "remove it, and that replicate is made anew");
      const auto [optimum, here] = compare(objective, result, base);
      ++by_optimum[row.optimum = optimum];
      if (optimum == "better") best = std::min(best, {here, index});
    }
    row.status = result.has_converged ? "converged" : "not converged";
    row.objective = result.objective;
    row.steepest = result.steepest;
  }
  all.has_better_optimum = best.second > 0;
  all.verdict =
      all.has_better_optimum
          ? fmt::format(
                "a better optimum was found by {} of {} replicates. The best, number {}, has an objective of "
                "{:.10g} against this fit's {:.10g}; -binp {} starts from it",
                by_optimum["better"], count, best.second, best.first, base.objective,
                file_of(best.second, ".bar").string())
          : fmt::format(
                "No better optimum was found: {} reached this fit's, {} ended higher, and {} had another objective.",
                by_optimum["same"], by_optimum["worse"], by_optimum["other objective"]);
  write_file(model_file(".replicates.csv"), table_of(all.rows, results));
  print_summary(all);
}

void leave_replicate_result() {
  const CommandLine flags = command_line();
  if (!flags.has("-job_of") || flags.has("-job_chain")) return;
  Result result = own_result();
  Archive::save(model_file(".fit"), result_kind, result);
}

}  // namespace admb
