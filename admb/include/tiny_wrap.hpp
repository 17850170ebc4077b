#pragma once

#include "df1b2fun.h"
