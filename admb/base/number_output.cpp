#include "admb/base/number_output.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace admb {

std::optional<std::ostreambuf_iterator<char>> put_quickly(std::ostreambuf_iterator<char> out, std::ios_base& format,
                                                          char fill, double number, const std::locale& plain) {
  using std::ios_base;
  constexpr std::streamsize most_digits = 17;
  constexpr double largest = 1e40;  // So that its digits fit in the buffer.
  constexpr auto unusual =
      ios_base::showpoint | ios_base::showpos | ios_base::uppercase | ios_base::left | ios_base::internal;
  const ios_base::fmtflags notation = format.flags() & ios_base::floatfield;
  if ((format.flags() & unusual) != 0 || notation == ios_base::floatfield || format.precision() < 1 ||
      format.precision() > most_digits || !(std::fabs(number) < largest) || format.getloc() != plain)
    return std::nullopt;

  const auto digits = static_cast<int>(format.precision());
  std::array<char, 64> text;
  char* end = text.data();
  if (notation == ios_base::fixed) {
    end = fmt::format_to(end, FMT_COMPILE("{:.{}f}"), number, digits);
  } else if (notation == ios_base::scientific) {
    end = fmt::format_to(end, FMT_COMPILE("{:.{}e}"), number, digits);
  } else if (number == 0 && !std::signbit(number)) {
    *end++ = '0';
  } else {
    end = fmt::format_to(end, FMT_COMPILE("{:.{}g}"), number, digits);
  }
  const std::streamsize padding = std::max<std::streamsize>(format.width(0) - (end - text.data()), 0);
  return std::copy(text.data(), end, std::fill_n(out, padding, fill));
}

}  // namespace admb
