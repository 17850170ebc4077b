#pragma once

#include "admb/contrib/statslib.hpp"
#include "admodel.h"
