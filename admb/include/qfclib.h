#pragma once

#include "admb/contrib/qfclib.hpp"
#include "df1b2fun.h"
