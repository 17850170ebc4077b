#pragma once

#include "admb/arrays/element_ranges.hpp"
#include "admb/base/cifstream.hpp"

namespace admb {

enum class RowsInFile { anywhere, one_to_a_line };

/// Reads many values on all threads, provided that reading them one by one would draw no message: each is a plain
/// number, with blanks or one separator before it, and the rows lie as asked. Otherwise it returns false, with the
/// stream where it was and the elements of no particular value.
[[nodiscard]] bool read_in_bulk(cifstream& in, const ElementRanges& elements, RowsInFile layout);

}  // namespace admb
