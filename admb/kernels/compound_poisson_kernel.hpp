#pragma once

#include "admb/kernels/kernel.hpp"

namespace admb::kernels {

/// The series of the Tweedie density. It brings its own source, as a user's kernel does, so that the library which
/// every other kernel compiles has no loop of a varying length.
extern const Kernel compound_poisson;

}  // namespace admb::kernels
