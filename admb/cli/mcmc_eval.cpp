// Alone in its file, so that the linker leaves it out when a model has its own.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "admb/analysis/posterior.hpp"
#include "admb/base/error.hpp"
#include "admb/model/file_names.hpp"
#include "admb/model/procedure.hpp"
#include "admb/output/draw_files.hpp"
#include "admb/output/parameter_files.hpp"

namespace admb {
namespace {

/// A .psv does not say whose draws it holds. The chain's MODEL.draws.csv does, if it ends with the same draw.
std::optional<NamedDraw> last_draw_of(const std::string& psv, std::size_t parameters) {
  const std::optional<Vector> last = read_last_psv_row(psv, parameters);
  std::optional<NamedDraw> named = read_last_draw(model_file(".draws.csv"));
  if (!last || !named || named->values.size() <= parameters) return std::nullopt;
  return std::equal(last->begin(), last->end(), named->values.begin() + 1) ? named : std::nullopt;
}

void require_same_parameters(const std::string& psv, const NamedDraw& last) {
  const std::vector<ActiveSet::Element> elements = ActiveSet::elements_that_are(Roles::Use::estimated);
  for (std::size_t i = 0; i < elements.size(); ++i) {
    if (elements[i].name_in_r() == last.names[1 + i]) continue;
    throw Error(
        "",
        fmt::format("{} holds the draws of another model: its parameter {} is {}, and this model's is {}\nhint: run "
                    "-mcmc again; or, if parameters have only been renamed, remove {}, which names them",
                    psv, i + 1, last.names[1 + i], elements[i].name_in_r(), model_file(".draws.csv")));
  }
}

/// The chain's log density at its last draw must be the model's now. `objective` is that, at internal values x.
void check_last_density(const std::string& psv, const NamedDraw& last, const Vector& x, double objective) {
  const ActiveSet active;
  Vector no_gradient;
  const double log_density = LogSlopes(active)(x, no_gradient) - objective;
  // A draw lacks the mean of each dev vector, whose penalty is half a chi-square.
  const auto dev_vectors = static_cast<double>(std::ranges::count_if(
      parts_that_are(Roles::Use::estimated), &initial_params::is_centred, &ParameterPart::parameter));
  double tolerance = 1e-3 + 1e-8 * std::fabs(objective) + (dev_vectors > 0 ? 15 + 2 * dev_vectors : 0);
  // A chain that integrated an effect out had the log of its standard error too, which is seldom beyond this.
  constexpr double largest_log_error = 25;
  tolerance +=
      largest_log_error * static_cast<double>(std::ranges::count_if(active.elements(), &ActiveSet::Element::is_random));
  if (!(std::fabs(log_density - last.values[0]) > tolerance)) return;
  warn(fmt::format(
      "the draws in {} may be of other data or another model: the last had a log density of {:.10g}, and has "
      "{:.10g} now\nhint: run -mcmc again, unless the model's objective is meant to differ in mceval_phase()",
      psv, last.values[0], log_density));
}

/// Of draws with no names, the best must at least come near the objective of the fit.
void check_least_objective(const std::string& psv, double least, int parameters) {
  const std::optional<double> fitted = read_objective(model_file(".par"));
  const std::vector<ActiveSet::Element> estimated = ActiveSet::elements_that_are(Roles::Use::estimated);
  if (!fitted || !std::isfinite(least) || std::ranges::any_of(estimated, &ActiveSet::Element::is_random)) return;
  // Under a normal posterior a draw lies half a unit higher for each parameter. This is twenty times that, and more.
  if (least - *fitted < 100 + 10.0 * parameters) return;
  warn(
      fmt::format("the draws in {} may be of other data or another model: the best has an objective of {:.10g}, and {} "
                  "has {:.10g}\nhint: run -mcmc again",
                  psv, least, model_file(".par"), *fitted));
}

}  // namespace
}  // namespace admb

void function_minimizer::mcmc_eval() {
  initial_params::current_phase = initial_params::max_number_phases;
  const std::string file = admb::model_file(".psv");
  uistream draws(file.c_str());
  if (!draws) return admb::warn(fmt::format("-mceval has nothing to do: there is no {}", file));
  const admb::EffectsAsParameters with_effects(true);
  const int count = initial_params::nvarcalc();
  int stored = 0;
  if (!(draws >> stored)) throw admb::Error("", fmt::format("{} is empty or cut short; run -mcmc again", file));
  if (stored != count) {
    throw admb::Error("", fmt::format("{} holds draws of {} parameters, but the model has {}\nhint: give the data and "
                                      "flags that the chain had, or run -mcmc again",
                                      file, stored, count));
  }
  const std::optional<admb::NamedDraw> last = admb::last_draw_of(file, count);
  if (last) admb::require_same_parameters(file, *last);

  const admb::SamplingMap map;  // The sine would lose the digits of a draw that is close to a bound.
  long long row = 0;
  const dvector x(1, count);
  double objective = NAN;
  double least = HUGE_VAL;
  for (const dvector draw(1, count); count > 0 && draws >> draw;) {
    ++row;
    if (!std::all_of(draw.begin(), draw.end(), [](double each) { return std::isfinite(each); }))
      throw admb::Error("", fmt::format("draw {} of {} is not finite, so the file is damaged", row, file));
    initial_params::restore_all_values(draw, 1);
    initial_params::xinit(x);
    objective = get_monte_carlo_value(count, x);
    least = std::fmin(least, admb::declared_objective());
  }
  if (last) {
    admb::check_last_density(file, *last, admb::Vector::Map(x.begin(), count), objective);
  } else {
    admb::check_least_objective(file, least, count);
  }
  if (std::filesystem::file_size(file) != sizeof stored + row * count * sizeof(double))
    admb::warn(fmt::format("{} is cut short within draw {}, which is left out", file, row + 1));
}
