#pragma once

#include <span>

#include "admb/arrays/storage.hpp"
#include "admb/base/cifstream.hpp"

/// A data file may name a NumPy .npy file where an array's numbers would stand.
namespace admb {

/// Whether the next word is such a name. One with blanks stands in double quotes.
[[nodiscard]] bool names_npy_file(const cifstream& in);

/// Reads that name, and fills the array from the file. Errors call the array `name`.
void read_npy(cifstream& in, const Value& array, const char* name);
/// The same for an array that first gets these bounds, a low and a high one for each level. A large one of doubles is
/// mapped from the file, not copied.
void allocate_from_npy(cifstream& in, const Value& array, std::span<const Value> bounds, const char* name);

}  // namespace admb
