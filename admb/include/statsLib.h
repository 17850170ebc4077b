#pragma once

#include "admb/math/statslib.hpp"
#include "admodel.h"
