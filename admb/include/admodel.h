// All that a template may use, other than the contributed libraries.
#pragma once

#include <chrono>
#include <functional>

#include "Vectorize.hpp"
#include "admb/model/function_minimizer.hpp"
#include "admb/model/library_call.hpp"
#include "fvar.hpp"

/// In ADMB, the size of the memory for arrays. Here it is ignored.
inline long long arrmblsize = 0;
