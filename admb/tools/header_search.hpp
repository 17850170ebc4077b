#pragma once

#include "admb/tools/compiler.hpp"

namespace admb::tools {

/// The compiler's flags that say where to seek the headers of `source`, to stand before the flag for our own folder.
/// As in ADMB, a header in the current folder takes the place of one of ours; but a folder called admb hides nothing.
/// A header whose name is spelt as only Windows would find it is found too. Both are done with headers that only
/// include the right one, which are written to the folder `scratch`.
[[nodiscard]] Words header_search_flags(const Path& source, const Path& scratch);

}  // namespace admb::tools
