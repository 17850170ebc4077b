#pragma once

#include <span>
#include <string>
#include <vector>

#include "admb/arrays/storage.hpp"

/// A number or an array of any shape as a run of doubles. A regular one is its rank, the first index and the size of
/// each level, and its elements with the last index fastest. A ragged one is -1, its first index, its size, and then
/// each member in the same way.
namespace admb {

void append_packed(const Value& array, std::vector<double>& packed);

/// The elements of `packed`, last index fastest. Throws, with `name`, unless it has the shape of `declared`. First
/// indices and levels of one element do not count, and a ragged array may be given as one vector.
[[nodiscard]] std::vector<double> unpack_like(std::span<const double> packed, const Value& declared,
                                              const std::string& name);

}  // namespace admb
