#pragma once

#include <iosfwd>
#include <string>

#include "admb/device/backend.hpp"

namespace admb {

/// One line for each back end, numbered from 1.
[[nodiscard]] std::string list_backends();

/// The back end that `choice` names: auto, cpu, gpu, opencl, opencl:N, or ask, which prompts on `out` and reads `in`.
/// Throws, listing what there is, if there is none. `auto` and `cpu` never start OpenCL.
[[nodiscard]] Backend& choose_backend(const std::string& choice, std::istream& in, std::ostream& out);

}  // namespace admb
