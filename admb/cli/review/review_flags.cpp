#include "admb/cli/review/review_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iostream>

#include "admb/base/asked_flags.hpp"
#include "admb/output/review/review_tables.hpp"

namespace admb {
namespace {

std::vector<Selector> selectors_in(const std::vector<std::string>& uses, const char* flag) {
  std::vector<Selector> all;
  for (const std::string& list : uses) {
    if (list.empty()) throw Error("", fmt::format("{} needs the name of an object; -names lists them", flag));
    std::ranges::move(parse_selectors(flag, list), std::back_inserter(all));
  }
  return all;
}

/// As CommandLine's other questions take it.
std::string our_spelling(const std::string& flag) { return is_models_flag(flag) ? '-' + flag : flag; }

void read_retrospective(const CommandLine& flags, ReviewOptions& options) {
  const std::vector<std::string> uses = flags.uses_left_by_model("-retro");
  if (!uses.empty() && !uses[0].empty() && uses[0].find_first_not_of("0123456789") == std::string::npos) {
    throw Error("", fmt::format("-retro {0}: name the switch of DATA_SECTION that drops years, as in -retro peel={0}",
                                uses[0]));
  }
  const std::vector<Selector> switches = selectors_in(uses, "-retro");
  if (switches.empty()) return;
  const Selector& peel = switches[0];
  const double count = peel.setting ? peel.number() : 0;
  if (switches.size() > 1 || count == 0 || count != std::floor(count) || std::fabs(count) > ReviewOptions::most_peels) {
    throw peel.error(
        fmt::format("give one switch of DATA_SECTION and a number of peels, at most {}, as in -retro peel=5",
                    ReviewOptions::most_peels));
  }
  options.peel_switch = peel;
  options.peels = static_cast<int>(count);
  options.last_year = flags.count(our_spelling("-last_year"), INT_MIN / 2);
}

}  // namespace

ReviewOptions read_review_options(const CommandLine& flags, bool is_job) {
  ReviewOptions options;
  options.tracked = selectors_in(flags.uses_left_by_model("-track"), "-track");
  options.settings = selectors_in(flags.uses_left_by_model("-set"), "-set");
  options.finds_residuals = flags.has(our_spelling("-residuals"));
  options.writes_table = flags.has(our_spelling("-csv"));
  ReviewOptions own = options;

  std::vector<std::string> profiles = flags.uses("-lprof");
  std::erase(profiles, "");
  options.profiled = selectors_in(profiles, "-lprof");
  options.scenario_file = flags.text(our_spelling("-scenarios"));
  read_retrospective(flags, options);
  options.simulations = flags.count(our_spelling("-simulate"), 1, ReviewOptions::most_simulations).value_or(0);
  if (options.has_further_runs() || options.finds_residuals || options.writes_table) {
    for (const char* other : {"-noest", "-mceval", "-check", "-bench"}) {
      if (flags.has(other))
        throw Error("", fmt::format("the analyses of a review need a fit, and {} makes none", other));
    }
  }
  return is_job ? own : options;
}

bool may_have_further_runs(const CommandLine& flags) {
  return flags.has_value("-lprof") ||
         std::ranges::any_of(std::array{"-scenarios", "-retro", "-simulate"},
                             [&](const char* flag) { return !flags.uses_left_by_model(flag).empty(); });
}

void watch_data_as_asked(const CommandLine& flags, bool is_job) {
  std::vector<Selector> settings;
  try {
    settings = selectors_in(flags.uses_left_by_model("-set"), "-set");
  } catch (const Error&) {
    settings.clear();  // The model may yet turn out to read this flag. If not, read_review_options() refuses it.
  }
  std::function<void(const DataEcho&)> echo;
  if (flags.has(our_spelling("-echo")) && !is_job)
    echo = [](const DataEcho& data) { std::cout << echo_line(data) << std::flush; };
  watch_data(std::move(settings), std::move(echo));
}

std::vector<std::string_view> flags_for_base_fit_only() {
  std::vector<std::string_view> flags{"-lprof",  "-mcmc", "-mcmc2",  "-nuts",      "-rwm",   "-hmc",
                                      "-chains", "-mcr",  "-mcsave", "-hess_step", "-sdonly"};
  for (const std::string_view long_form :
       {"--scenarios", "--retro", "--last_year", "--simulate", "--residuals", "--csv", "--echo", "--biascorrect"})
    flags.push_back(is_models_flag(long_form.substr(1)) ? long_form : long_form.substr(1));
  return flags;
}

}  // namespace admb
