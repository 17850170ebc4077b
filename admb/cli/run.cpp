// One run of a model program: the analyses that its flags ask for, in ADMB's order, with their files and messages.
#include <fmt/format.h>

#include <iostream>
#include <set>

#include "admb/base/files.hpp"
#include "admb/base/interruption.hpp"
#include "admb/base/partial_file.hpp"
#include "admb/cli/best_of.hpp"
#include "admb/cli/chains.hpp"
#include "admb/cli/help.hpp"
#include "admb/cli/job_folder.hpp"
#include "admb/cli/replicates.hpp"
#include "admb/cli/review/review_job.hpp"
#include "admb/cli/review/reviewer.hpp"
#include "admb/cli/role_flags.hpp"
#include "admb/cli/session/session.hpp"
#include "admb/cli/session/value_list.hpp"
#include "admb/cli/start_up.hpp"
#include "admb/model/file_names.hpp"
#include "admb/model/roles/model_view.hpp"
#include "admb/output/matrix_files.hpp"
#include "admb/output/parameter_files.hpp"
#include "admb/output/profile_file.hpp"
#include "admb/output/replicate_files.hpp"
#include "admb/output/report.hpp"
#include "admb/output/tables.hpp"
#include "admb/review/tidy_table.hpp"

namespace admb {
namespace {

profile::Stopwatch since_last_stage;  // The first stage begins with the program.

/// A new .par takes the place of the results that went with the old one.
void save_parameters(const RunOptions& options) {
  write_parameters();
  if (phase_extension("par") != ".par" || options.rests_on_earlier_fit()) return;
  for (const char* stale : {".std", ".cor", ".corrected.csv"}) std::filesystem::remove(model_file(stale));
}

/// ADMB cuts a quantity's name to 8 characters, and lets one file overwrite another. Here the second keeps its name.
std::string profile_file_for(const std::string& name, std::set<std::string>& stems_in_use) {
  std::string stem = name.substr(0, 8);
  if (stems_in_use.contains(stem)) stem = name;
  while (!stems_in_use.insert(stem).second) stem += '_';
  return working_file(stem + ".plt");
}

void warn_of_unknown_flags() {
  for (const std::string& flag : program_flags().unknown_flags()) {
    const std::string meant = likely_flag(flag);
    warn(fmt::format("the flag {} had no effect: {}{}", flag,
                     is_in_help(flag) ? "it does not go with this run's other flags (see -help)"
                                      : "it is not one of ours (see -help), and the model did not ask for it",
                     meant.empty() ? "" : fmt::format("; did you mean {}?", meant)));
  }
}

class Run final : public Console {
 public:
  Run(function_minimizer& model, const RunOptions& options)
      : Console(options.console),
        options_(options),
        problem_(model, options.problem, *this),
        roles_(read_role_options(program_flags())),
        review_(read_review_options(program_flags(), options.job.home.has_value())) {}

  /// Returns the exit status.
  int execute() {
    warn_of_unused_data();
    if (const std::optional<std::string> list = program_flags().text("--start_list")) apply_start_list(problem_, *list);
    problem_.assign_roles(roles_.requests);
    if (roles_.lists_names) {
      std::cout << object_table(summarise_objects());
      warn_of_unknown_flags();
      return 0;
    }
    say(describe_roles(roles_.requests));
    for (const Selector& each : review_.settings)
      say(fmt::format("Data: -set {}={}\n", each.text, each.setting.value_or("")));
    prepare();
    if (program_flags().has("--session")) {
      serve_session(problem_);
      return 0;
    }
    if (task_ && task_->has_segment()) {
      task_->follow_segment(problem_, options_.fit);
      return 0;
    }
    if (options_.only_checks) {
      const DerivativeReport report = check_derivatives(problem_);
      std::cout << derivative_table(report);
      return report.has_passed() ? 0 : 1;
    }
    if (options_.timed_gradients) {
      std::cout << fmt::format("gradient_ms {:.6f}\n", 1e3 * time_gradients(problem_, *options_.timed_gradients));
    } else {
      analyse();
      write_reports();
      const ReportScope scope;
      if (!options_.job.only_tries_start()) problem_.model().final_calcs();
    }
    warn_of_unknown_flags();
    // FINAL_SECTION may read the reports, and may ask for a flag, so its warnings can only be added afterwards.
    if (!options_.timed_gradients && kept_warnings().size() > log_.warnings.size()) write_reports();
    if (task_) task_->finish();
    if (options_.prints_profile) std::cout << profile::table() << evaluation_summary();
    finish(options_.evaluates_draws || options_.timed_gradients ? "" : found_.estimate.derivative_check);
    return 0;
  }

 private:
  void end_stage(const std::string& name) {
    log_.stages.push_back({name, std::exchange(since_last_stage, {}).seconds()});
  }

  void prepare() {
    reviewer_.emplace(problem_, review_, options_, *this);
    if (options_.job.has_task) task_.emplace(review_.tracked);
    lock_results(options_);
    if (options_.jitters_own_fit()) jitter_starting_values(problem_, options_.jitter, replicate_seed());
    end_stage("Reading the data");
  }

  void analyse() {
    if (options_.evaluates_draws) {
      initial_params::mceval_phase = 1;
      problem_.model().mcmc_eval();
      initial_params::mceval_phase = 0;
    } else if (!options_.estimates) {
      Problem::skip_phases();
    } else if (options_.job.runs_chain && !options_.job.fits_again) {
      retrace_fit();
    } else {
      take_estimate(options_.polish ? polish_earlier_fit() : fit_model());
      examine_estimate();
    }
    if (options_.profiles) {
      find_profiles();
      end_stage("Profiles");
    }
    if (options_.sampling) {
      SamplingOutcome outcome = run_chains(problem_, found_, options_, *this);
      found_.sampling = std::move(outcome.summary);
      replay_in_sampling_ = std::move(outcome.replay);
      problem_.return_to(found_.estimate);
      end_stage("Sampling");
    }
    if (options_.replicates > 0) {
      found_.replicates = run_replicates(problem_, found_, options_, *this);
      end_stage("Replicates");
    }
    if (options_.job.home && !options_.job.runs_chain && !task_) write_outcome(model_file(".fit"), found_.outcome());
  }

  void examine_estimate() {
    if (options_.job.only_tries_start()) return;
    found_.effect_checks = check_effects(problem_, found_.estimate);
    if (found_.effect_checks) {
      say(describe_checks(*found_.effect_checks));
      end_stage("Checks of the random effects");
    }
    if (options_.finds_errors && !found_.estimate.parameters.empty()) find_errors(options_.finds_hessian);
    if (found_.effect_checks) check_variance_estimates(*found_.effect_checks, found_.parameters());
    if (found_.has_errors()) warn_of_effects_on_bounds();
    warn_of_freed_parameters(problem_, found_.estimate, found_.parameters());
    if (options_.writes_html || options_.writes_json || review_.writes_table || !review_.tracked.empty() ||
        !review_.profiled.empty())
      found_.effects = effect_quantities(found_);
    if (task_) task_->note_estimate(problem_, found_);
    reviewer_->note_estimate(found_);
    if (roles_.corrects_bias) write_corrected_values();
    reviewer_->review(found_);
    if (review_.has_further_runs() || review_.finds_residuals) end_stage("Review");
  }

  void write_corrected_values() {
    const std::vector<Quantity> unknown;
    found_.corrected = correct_bias(problem_, found_.estimate, found_.has_errors() ? found_.derived() : unknown);
    if (found_.corrected.empty())
      warn("-biascorrect has nothing to correct: declare an sdreport_ object, or give -sdreport");
    if (problem_.integration() == nullptr) warn("-biascorrect changes no value, since there are no random effects");
    write_file(model_file(".corrected.csv"), corrected_csv(found_.corrected));
    end_stage("Bias correction");
  }

  static void prepare_to_write() {
    require_writable(model_file(".par"));
    remove_abandoned_partial_files(working_file("."));
  }

  Estimate fit_model() {
    prepare_to_write();
    if (options_.best_of == 0) return fit(problem_, options_.fit);
    if (!options_.job.start) {
      found_.starts = run_starts(options_, *this);
      end_stage("Starts");
    }
    const Start start = start_of(options_.job.start.value_or(lowest_start(found_.starts)), options_);
    if (start.jitter > 0) jitter_starting_values(problem_, start.jitter, start.seed);
    FitRequest request = options_.fit;
    request.method = start.method;
    return fit(problem_, request);
  }

  Estimate polish_earlier_fit() {
    prepare_to_write();
    PolishRequest newton = *options_.polish;
    newton.earlier_estimates = [](Eigen::Index size) {
      std::optional<Vector> stored = read_estimates(input_path(working_file("admodel.hes")), size);
      if (!stored && ad_comm::global_bparfile == nullptr && ad_comm::global_parfile == nullptr)
        throw Error("", "-hess_step starts from an earlier fit: make one first, or give -binp with its .bar file");
      return stored;
    };
    return polish(problem_, options_.fit, newton);
  }

  /// The run that started this worker has left its fit, and its Hessian.
  void retrace_fit() {
    try {
      take_estimate(retrace(problem_, options_.fit, read_phase_ends(model_file(phase_ends_extension))));
      if (options_.finds_errors) find_errors(false);
    } catch (const Error&) {
      if (Interruption::has_come()) throw;
      throw MustFitAgain();
    }
  }

  void phase_ended(const PhaseResult& phase) override {
    end_stage(fmt::format("Phase {}", phase.number));
    // A run that only samples leaves an earlier fit's estimates in place of its own starting values.
    const bool only_samples = !phase.was_fitted() && options_.rests_on_earlier_fit();
    if (!only_samples || !std::filesystem::exists(model_file(phase_extension("par")))) save_parameters(options_);
  }

  /// After Ctrl-C it saves the best point, leaves earlier results as they are, and throws.
  void take_estimate(Estimate estimate) {
    found_.estimate = std::move(estimate);
    if (!found_.estimate.was_interrupted) return;
    const std::string file = model_file(".stopped.pin");
    write_file(file, parameter_text());
    throw Error("", fmt::format("the fit was interrupted, and its best point so far is in {0}\nhint: to go on from "
                                "there, add -ainp {0} -phase {1}",
                                file, initial_params::current_phase));
  }

  /// It is written before the model runs in sd_phase(), so that -sdonly can use it if that fails.
  CheckedHessian compute_hessian() {
    say(fmt::format("\nCalculating Hessian ({} variables)\n", problem_.active().size()));
    HessianAtEstimate hessian = find_hessian(problem_, found_.estimate);
    found_.estimate.phases.back().fit.hessian.reset();
    if (!hessian.found.is_exact && problem_.integration() == nullptr) {
      say("The Hessian comes from differences of gradients: the model has adjoint code, a corner at the estimate, or a "
          "value() that moves.\n");
    }
    write_hessian(working_file("admodel.hes"), hessian, bound_map == BoundMap::logistic);
    return std::move(hessian.found);
  }

  void find_errors(bool computes_hessian) {
    const CheckedHessian hessian =
        computes_hessian ? compute_hessian()
                         : read_hessian(input_path(working_file("admodel.hes")), problem_.active().size());
    found_.uncertainty = standard_errors(problem_, found_.estimate, hessian);
    const Uncertainty& uncertainty = *found_.uncertainty;
    write_dependents(working_file("admodel.dep"), uncertainty);
    if (hessian.matrix.allFinite())
      write_spectrum(model_file(".eva"), spectrum_of(hessian.matrix, options_.writes_eigenvectors));
    if (uncertainty.covariance) write_covariance(working_file("admodel.cov"), *uncertainty.covariance);
    if (!uncertainty.omission.empty()) say(fmt::format("The .cor file {}.\n", uncertainty.omission));
    if (found_.has_errors()) write_estimates(model_file(".std"), model_file(".cor"), uncertainty);
    end_stage("Hessian and standard errors");
  }

  void find_profiles() {
    if (found_.uncertainty && !found_.has_errors()) return warn("there are no profiles without a usable Hessian");
    if (profiled_quantities().empty()) warn("-lprof has nothing to do: the model declares no likeprof_number");
    const bool has_good_errors = found_.uncertainty && found_.uncertainty->verdict == Uncertainty::Verdict::positive;
    std::set<std::string> stems;
    for (const param_likeprof_number* quantity : profiled_quantities()) {
      const std::string file = profile_file_for(quantity->label(), stems);
      std::filesystem::remove(file);
      say(fmt::format("\nProfiling {}\n", quantity->label()));
      ProfileRequest request{.memory = options_.fit.memory};
      if (has_good_errors) request.error = quantity->sd;
      std::optional<Profile> profile = profile_likelihood(problem_, found_.estimate, *quantity, request);
      if (!profile) continue;
      write_profile(file, *profile);
      const ProfileCurve::Interval shortest = profile->curve.minimum_width(0.95);
      const ProfileCurve::Interval ratio = profile->curve.likelihood_ratio(0.95);
      say(fmt::format("  95% limits: {:g} to {:g} by minimum width, {:g} to {:g} by likelihood ratio; see {}\n",
                      shortest.low, shortest.high, ratio.low, ratio.high, file));
      found_.profiles.push_back(std::move(*profile));
    }
  }

  [[nodiscard]] std::string evaluation_summary() const {
    return problem_.evaluation_summary() +
           (replay_in_sampling_.empty() ? "" : "While sampling:\n" + replay_in_sampling_);
  }

  void write_reports() {
    log_.arguments.assign(ad_comm::argv + 1, ad_comm::argv + ad_comm::argc);
    log_.roles = roles_.requests;
    log_.warnings = kept_warnings();
    log_.replay = evaluation_summary();
    if (profile::is_on()) log_.kernels = profile::table();
    if (options_.writes_json) write_json_report(model_file(".json"), found_, reviewer_->results(), log_);
    if (options_.writes_html) write_html_report(model_file(".html"), found_, reviewer_->results(), log_);
  }

  const RunOptions& options_;
  Problem problem_;
  RoleOptions roles_;
  ReviewOptions review_;
  std::optional<Reviewer> reviewer_;
  std::optional<ReviewJob> task_;  ///< If a review has started this run.
  Findings found_;
  RunLog log_;
  std::string replay_in_sampling_;
};

}  // namespace
}  // namespace admb

int function_minimizer::computations() {
  admb::remove_older_reports();  // Again, since the model may have changed its name.
  try {
    return admb::Run(*this, admb::program_options()).execute();
  } catch (const admb::MustFitAgain&) {
    return admb::MustFitAgain::exit_status;
  }
}

void initial_params::save() { admb::save_parameters(admb::program_options()); }
