// The contributed libraries.
#pragma once

#include "ecolib.h"
#include "qfclib.h"
#include "statsLib.h"
