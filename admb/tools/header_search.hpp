#pragma once

#include "admb/tools/compiler.hpp"

namespace admb::tools {

/// The compiler's flags that say where to seek the headers of `source`, to stand before the flag for our own folder.
/// As in ADMB, a header in the current folder takes the place of one of ours; but neither a folder called admb
/// nor a program called new hides any. A header whose name is spelt as only Windows would find it is found too.
/// Headers that serve this, by including the right one, are written to the folder `scratch`.
[[nodiscard]] Words header_search_flags(const Path& source, const Path& scratch);

}  // namespace admb::tools
