#pragma once

#include "admb/contrib/statslib.hpp"
#include "df1b2fun.h"
