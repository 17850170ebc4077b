#pragma once

#include "admb/contrib/qfclib.hpp"
#include "admodel.h"
