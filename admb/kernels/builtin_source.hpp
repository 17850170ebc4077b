#pragma once

#include "admb/kernels/builtin_kernels.hpp"
#include "admb/kernels/host_kernel.hpp"

namespace admb::simd {

/// The library's kernels as C++.
template <class real, int JET_ORDER, int JET_VARIABLES>
struct Builtin {
#include "admb/kernels/kernel_library.inc"
};

}  // namespace admb::simd
