#pragma once

#include "admodel.h"
