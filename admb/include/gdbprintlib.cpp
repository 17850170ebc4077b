// Models that are built for debugging include this by its name in ADMB.
#pragma once

#include "gdbprintlib.h"
