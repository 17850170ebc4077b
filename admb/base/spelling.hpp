#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace admb {

/// How many letters must be put in, taken out or changed to make one word into the other.
[[nodiscard]] std::size_t edit_distance(std::string_view a, std::string_view b);

/// Of ASCII's letters.
[[nodiscard]] std::string lower_case(std::string word);

}  // namespace admb
