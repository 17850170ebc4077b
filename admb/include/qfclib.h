#pragma once

#include "admb/math/qfclib.hpp"
#include "admodel.h"
