#pragma once

#include <nlohmann/json.hpp>

#include "admb/review/review.hpp"

/// What the parts of the JSON report share.
namespace admb {

using Json = nlohmann::ordered_json;

template <class Items, class Function>
Json list_of(const Items& items, const Function& function) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(function(item));
  return list;
}

[[nodiscard]] inline Json quantity_json(const Quantity& each) {
  return {{"name", each.name},
          {"value", each.value},
          {"se", each.error},
          {"lower95", each.lower95()},
          {"upper95", each.upper95()}};
}

[[nodiscard]] Json review_json(const Review& review);

}  // namespace admb
