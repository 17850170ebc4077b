#pragma once

#include "admb/device/backend.hpp"

namespace admb {

/// Adds a product to its result: on the chosen back end if it is wide in every direction, and otherwise here.
void multiply_add(DenseProduct product);

}  // namespace admb
