#pragma once

#include "admb/contrib/ecolib.hpp"
#include "df1b2fun.h"
