#pragma once

#include <doctest/doctest.h>

#include "admb/simd/wide_lanes.hpp"

/// Runs a test with each version of the hot loops that this CPU can run.
template <class Test>
void for_each_lane_width(const Test& test) {
  const int widest = admb::simd::widest_lanes;
  for (int lanes = 2; lanes <= widest; lanes *= 2) {
    CAPTURE(lanes);
    admb::simd::widest_lanes = lanes;
    test();
  }
}
