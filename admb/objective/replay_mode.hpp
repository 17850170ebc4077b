#pragma once

namespace admb {

enum class ReplayMode {
  never,
  automatic,
  always  ///< Whether or not it pays, and even if evaluations write output, which is then lost.
};

}  // namespace admb
