#pragma once

#include <string_view>

#include "admb/base/cifstream.hpp"

namespace admb {

/// Call this before the values of the parameter `name` are read. They are taken in order, whatever the comments say;
/// but if the file's labels, such as "# name:", show that they were meant for another parameter, this warns, once a
/// file.
void check_label(cifstream& in, std::string_view name);

}  // namespace admb
