#pragma once

#include <memory>

#include "admb/device/backend.hpp"
#include "admb/tape/tape.hpp"

namespace admb {

/// Adds a product to its result: on the chosen back end if it is wide in every direction, and otherwise here.
void multiply_add(DenseProduct product);

/// A product of two matrices of variables that lies on no tape yet, for a graph to copy to one.
[[nodiscard]] std::shared_ptr<const LargeOperation> product_to_copy(Index rows, Index inner, Index columns);

}  // namespace admb
