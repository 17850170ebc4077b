#pragma once

#include "admb/cli/command_line.hpp"
#include "admb/device/backend.hpp"

/// What -precision and -memory ask for. Each throws if its flag has a word that it does not take.
namespace admb {

[[nodiscard]] inline Precision precision_from(const CommandLine& flags) {
  return flags.one_of("-precision", {"double", "single"}) == 0 ? Precision::full : Precision::single;
}

[[nodiscard]] inline Memory memory_from(const CommandLine& flags) {
  return flags.one_of("-memory", {"explicit", "unified"}) == 0 ? Memory::copied : Memory::unified;
}

}  // namespace admb
