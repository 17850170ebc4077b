#pragma once

#include "admb/contrib/ecolib.hpp"
#include "admodel.h"
