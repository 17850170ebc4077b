#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

/// Built programs and measured costs, kept on disk from one run to the next in $ADMB_CACHE, or else among the user's
/// caches. Nothing depends on it: without a private, writable folder, nothing is kept.
namespace admb::cache {

/// The folder for one kind of thing, such as "headers", which it makes if need be. Empty if there is none to trust.
[[nodiscard]] std::filesystem::path folder_for(const std::string& kind);

/// What was stored under `key`. A damaged file gets a warning, and counts as missing.
[[nodiscard]] std::optional<std::string> find(std::string_view key);
void store(std::string_view key, std::string_view bytes);

}  // namespace admb::cache
