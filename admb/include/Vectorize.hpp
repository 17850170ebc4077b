// Macros that let a model's own function of single values take vectors too.
#pragma once

#include "fvar.hpp"

#define VECTORIZE1_t(f) ADMB_VECTORIZE(f)
#define VECTORIZE2_tt(f) ADMB_VECTORIZE(f)
#define VECTORIZE3_ttt(f) ADMB_VECTORIZE(f)
#define VECTORIZE4_tttt(f) ADMB_VECTORIZE(f)
