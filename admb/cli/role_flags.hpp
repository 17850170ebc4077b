#pragma once

#include "admb/analysis/effects/effect_checks.hpp"
#include "admb/cli/command_line.hpp"

/// The flags that speak of a model's own objects. They are read once the model has read its data, and one that the
/// model asks for itself is left to it, unless it has two dashes.
namespace admb {

struct RoleOptions {
  std::vector<RoleRequest> requests;
  bool lists_names = false, corrects_bias = false;
};

[[nodiscard]] RoleOptions read_role_options(const CommandLine& flags);

/// What a run says of its roles before it fits; empty if they are the template's.
[[nodiscard]] std::string describe_roles(const std::vector<RoleRequest>& requests);
/// What it says of the checks of its random effects, besides their warnings.
[[nodiscard]] std::string describe_checks(const EffectChecks& checks);

}  // namespace admb
