// What ADMB adds for random effects. Its contributed libraries include this, so every template sees it.
#pragma once

#include "admb/supplement/integrals.hpp"
#include "admodel.h"

#if !defined(_WIN32) && !defined(TRUE)
#define TRUE true
#define FALSE false
#endif
