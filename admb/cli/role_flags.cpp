#include "admb/cli/role_flags.hpp"

#include <fmt/format.h>

#include <array>

namespace admb {

RoleOptions read_role_options(const CommandLine& flags) {
  using enum RoleRequest::Kind;
  constexpr std::array<std::pair<const char*, RoleRequest::Kind>, 5> kinds{
      {{"-fix", fix}, {"-free", free}, {"-tie", tie}, {"-random", random}, {"-sdreport", sdreport}}};
  RoleOptions options;
  for (const auto& [flag, kind] : kinds) {
    for (const std::string& list : flags.uses_left_by_model(flag)) {
      if (list.empty()) throw Error("", fmt::format("{} needs the name of an object; -names lists them", flag));
      options.requests.push_back({kind, parse_selectors(flag, list)});
    }
  }
  options.lists_names = !flags.uses_left_by_model("-names").empty();
  options.corrects_bias = !flags.uses_left_by_model("-biascorrect").empty();
  return options;
}

std::string describe_roles(const std::vector<RoleRequest>& requests) {
  std::string text;
  for (const RoleRequest& request : requests) {
    text += (text.empty() ? "Roles: " : "; ") + request.selectors[0].flag;
    for (const Selector& each : request.selectors)
      text += fmt::format(" {}{}", each.text, each.setting ? "=" + *each.setting : "");
  }
  if (!text.empty()) text += '\n';
  for (const std::string& name : roles().uncentred()) {
    text += fmt::format(
        "Note: {} is random, so it is no longer centred to a sum of zero, and has no penalty on its mean.\n", name);
  }
  return text;
}

std::string describe_checks(const EffectChecks& checks) {
  std::string text = "\n";
  for (const EffectChecks::Variance& each : checks.variances) {
    if (std::isnan(each.needed)) {
      text += fmt::format("If {} is a variance, its density is not checked: it scales no square of a random effect.\n",
                          each.name);
    } else if (!each.lacks_constant && !each.has_surplus) {
      text += fmt::format("The squares of random effects that {} scales have their log(sd) terms, {:.0f} in all.\n",
                          each.name, each.needed);
    }
  }
  if (std::isnan(checks.sampled_less_laplace))
    return text + "The Laplace approximation is not compared with importance sampling.\n";
  return text + fmt::format("With {} draws of importance sampling, the objective is {:.2g} {} Laplace's.\n",
                            EffectChecks::draws, std::fabs(checks.sampled_less_laplace),
                            checks.sampled_less_laplace > 0 ? "above" : "below");
}

}  // namespace admb
