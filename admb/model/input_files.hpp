#pragma once

#include <string>
#include <vector>

#include "admb/model/ad_comm.hpp"

/// The files of data and starting values that a model reads through ad_comm.
namespace admb {

/// The caller owns the result. Each throws, calling the file `what`, if it cannot be read.
[[nodiscard]] cifstream* open_text_input(const std::string& file, const char* what);
[[nodiscard]] uistream* open_binary_input(const std::string& file, const char* what);

/// The text files among them so far, in the order in which they were opened.
[[nodiscard]] std::vector<std::string>& text_inputs();

}  // namespace admb
