#pragma once

#include "admb/math/ecolib.hpp"
#include "admodel.h"
