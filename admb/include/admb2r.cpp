// Models include this by its name in ADMB2R. A copy beside the template takes its place.
#pragma once

#include "admb/contrib/admb2r.hpp"

#include "fvar.hpp"

/// What models put where they want NA.
inline double missing = -99999;
