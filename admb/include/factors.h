#pragma once

#include "fvar.hpp"
