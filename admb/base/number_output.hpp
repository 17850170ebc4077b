#pragma once

#include <ios>
#include <iterator>
#include <locale>
#include <optional>

namespace admb {

/// Writes just what std::num_put would, several times as fast, since that goes by way of printf. Returns nothing, and
/// writes nothing, for a number that is not finite or a format that is seldom used. `plain` is a locale that is known
/// to punctuate numbers as C does.
[[nodiscard]] std::optional<std::ostreambuf_iterator<char>> put_quickly(std::ostreambuf_iterator<char> out,
                                                                        std::ios_base& format, char fill, double number,
                                                                        const std::locale& plain);

}  // namespace admb
