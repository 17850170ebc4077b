#pragma once

#include <algorithm>
#include <span>

#include "admb/tape/tape.hpp"

/// Sets that are joined one pair at a time. `parents` holds, for each member, another of its set, or the member itself
/// if it is the set's root.
namespace admb {

/// It shortens the path that it takes.
inline Index root_of(std::span<Index> parents, Index member) {
  while (parents[member] != member) {
    parents[member] = parents[parents[member]];
    member = parents[member];
  }
  return member;
}

/// The lesser root becomes that of both, so that a set's root is its first member.
inline void join_sets(std::span<Index> parents, Index a, Index b) {
  a = root_of(parents, a);
  b = root_of(parents, b);
  parents[std::max(a, b)] = std::min(a, b);
}

}  // namespace admb
