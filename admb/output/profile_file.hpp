#pragma once

#include <filesystem>

#include "admb/analysis/profile/profile.hpp"

namespace admb {

/// ADMB's .plt, with the likelihood-ratio limits after it.
void write_profile(const std::filesystem::path& file, const Profile& profile);

}  // namespace admb
