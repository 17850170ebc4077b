#pragma once

#include <vector>

#include "admb/base/platform.hpp"

namespace admb {

/// Reserved memory costs nothing until it is used, and spares the copies that growing makes.
template <class T>
void reserve(std::vector<T>& items, std::size_t count) {
  items.reserve(count);
  platform::prefer_large_pages(items.data(), count * sizeof(T));
}

}  // namespace admb
