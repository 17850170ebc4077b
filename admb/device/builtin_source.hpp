#pragma once

#include "admb/device/builtin_kernels.hpp"
#include "admb/device/host_kernel.hpp"

namespace admb::simd {

/// The library's kernels as C++.
template <class real, int JET_ORDER, int JET_VARIABLES>
struct Builtin {
#include "admb/device/kernel_library.inc"
};

}  // namespace admb::simd
