#pragma once

#include <functional>

#include "admb/model/roles/selector.hpp"

/// What -set and -echo do while DATA_SECTION runs. A translated model calls follow_data() around its declarations.
namespace admb {

/// Where some data came from.
struct DataEcho {
  std::string name;  ///< Empty for what the model's own code has read.
  std::string file;
  std::size_t first_line = 0, last_line = 0;
  std::string shape;        ///< Empty if it is not an object of numbers.
  std::string first, last;  ///< As the file has them. The last is empty if there is only one.
  std::string comment;      ///< The last between the value before and the first of these.
};

/// Gives each of `settings` its value as soon as its object is read or declared. One that is not read gets it again at
/// each later declaration, with a warning, if the model's code has changed it. `echo` may be empty.
void watch_data(std::vector<Selector> settings, std::function<void(const DataEcho&)> echo);

/// Once all is declared: throws, saying why, unless this setting has been made.
void require_settable(const Selector& setting);

}  // namespace admb
