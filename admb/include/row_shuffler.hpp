// Shuffled minibatches. A model asks for this header, so that one which has its own row_shuffler keeps it.
#pragma once

#include "admb/math/row_shuffler.hpp"
#include "fvar.hpp"
