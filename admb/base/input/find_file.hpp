#pragma once

#include <filesystem>
#include <optional>

namespace admb {

/// The file or folder that `name` stands for, within `folder` if the name is relative; nothing if there is none.
/// A name that exists as it is spelt stands for itself. Any other is taken as Windows would take it: backslashes divide
/// folders, and the case of ASCII letters does not matter. What a spreadsheet or a CR LF line end leaves around a name
/// is dropped. Throws if two names that differ only in case both fit.
[[nodiscard]] std::optional<std::filesystem::path> find_file(const std::filesystem::path& name,
                                                             const std::filesystem::path& folder = {});

/// Whether two names are the same but for the case of ASCII letters.
[[nodiscard]] bool equal_but_for_case(std::string_view a, std::string_view b);

}  // namespace admb
