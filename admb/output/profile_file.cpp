#include "admb/output/profile_file.hpp"

#include <fmt/format.h>

#include "admb/base/files.hpp"

namespace admb {
namespace {

constexpr std::array profile_levels{0.9, 0.95, 0.975};

template <class Limits>
std::string limits_table(const char* title, const Limits& limits) {
  std::string text = fmt::format("{} confidence limits:\n significance level  lower bound  upper bound\n", title);
  for (const double level : profile_levels) {
    const auto [low, high] = limits(level);
    text += fmt::format("{:29g} {:20g} {:11g}\n", level, low, high);
  }
  return text;
}

/// One half of a .plt.
std::string block_of(const ProfileCurve& curve, const std::string& name, const char* title) {
  std::string text;
  for (const ProfileCurve::Sample& each : curve.samples())
    text += fmt::format(" {:g} {:g}\n", each.value, each.density);
  text += limits_table("Minimum width", [&](double level) { return curve.minimum_width(level); });
  text += fmt::format("\nOne sided confidence limits for the {}:\n\n", title);
  for (const bool is_lower : {true, false}) {
    for (const double level : profile_levels) {
      text += fmt::format("The probability is {:7g} that {} is {} than {:g}\n", level, name,
                          is_lower ? "greater" : "less", curve.quantile(is_lower ? 1 - level : level));
    }
    text += '\n';
  }
  return text;
}

/// Tools read ADMB's two blocks by position, so the likelihood-ratio limits come last.
std::string plt_text(const Profile& profile) {
  const auto& [name, estimate, error, curve] = profile;
  return fmt::format(
      "{}:\nProfile likelihood\n{}Normal approximation\n{}{}", name, block_of(curve, name, "profile likelihood"),
      block_of(ProfileCurve::normal(estimate, error), name, "Normal approximation"),
      limits_table("Likelihood ratio", [&](double level) { return profile.curve.likelihood_ratio(level); }));
}

}  // namespace

void write_profile(const std::filesystem::path& file, const Profile& profile) { write_file(file, plt_text(profile)); }

}  // namespace admb
