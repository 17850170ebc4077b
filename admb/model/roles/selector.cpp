#include "admb/model/roles/selector.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <climits>
#include <cmath>

#include "admb/base/error.hpp"
#include "admb/base/spelling.hpp"

namespace admb {
namespace {

class SelectorReader {
 public:
  SelectorReader(std::string_view flag, std::string_view list) : flag_(flag), list_(list), rest_(list) {}

  std::vector<Selector> read_all() {
    std::vector<Selector> selectors;
    while (true) {
      skip_any_of(", \t'\"");  // Windows' shell leaves single quotes in place.
      if (rest_.empty() && !selectors.empty()) return selectors;
      selectors.push_back(read_one());
    }
  }

 private:
  Selector read_one() {
    const std::string_view start = rest_;
    Selector selector{.flag = std::string(flag_), .name = std::string(read_name())};
    std::size_t length = selector.name.size();
    while (take('(') || take('[')) {
      do {
        selector.ranges.push_back(read_range());
      } while (take(','));
      if (!take(')') && !take(']')) refuse("a whole number, a range such as 6:8, or a closing bracket");
      length = start.size() - rest_.size();
    }
    selector.text = start.substr(0, length);
    if (take('=')) {
      skip_any_of(" \t");
      selector.setting = rest_.substr(0, rest_.find_first_of(", \t'\""));
      if (selector.setting->empty()) refuse("a value");
      rest_.remove_prefix(selector.setting->size());
    }
    return selector;
  }

  std::string_view read_name() {
    const auto is_in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '*'; };
    const std::string_view name = rest_.substr(0, std::ranges::find_if_not(rest_, is_in_name) - rest_.begin());
    if (name.empty() || std::isdigit(static_cast<unsigned char>(name[0])) != 0) refuse("a name");
    rest_.remove_prefix(name.size());
    return name;
  }

  Selector::Range read_range() {
    const std::optional<int> low = read_index();
    return {low, take(':') ? read_index() : low};
  }

  std::optional<int> read_index() {
    skip_any_of(" \t");
    int index = 0;
    const auto [stop, problem] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), index);
    if (problem != std::errc()) return std::nullopt;
    rest_.remove_prefix(stop - rest_.data());
    return index;
  }

  void skip_any_of(std::string_view characters) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(characters), rest_.size()));
  }

  bool take(char wanted) {
    skip_any_of(" \t");
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  [[noreturn]] void refuse(const char* expected) const {
    throw Error("", fmt::format("{} {}: expected {} at {}\nhint: write M, level(4), level(6:8) or N(1990:2000,1), in "
                                "quotes if it has brackets; a decimal takes a point",
                                flag_, list_, expected, rest_.empty() ? "the end" : fmt::format("\"{}\"", rest_)));
  }

  std::string_view flag_, list_, rest_;
};

/// Goes through an array, and notes which elements a selector takes and which indices it could have taken.
class ElementPicker {
 public:
  explicit ElementPicker(const Selector& selector) : selector_(selector), declared_(selector.ranges.size()) {}

  std::vector<std::size_t> pick_those_there(const Value& whole) {
    visit(whole, 0);
    return std::move(places_);
  }

  std::vector<std::size_t> pick(const Value& whole) {
    visit(whole, 0);
    for (std::size_t level = 0; level < declared_.size(); ++level) {
      const auto [low, high] = declared_[level];
      const Selector::Range& asked = selector_.ranges[level];
      if (asked.low && asked.high && *asked.low > *asked.high) throw selector_.error("a range goes from low to high");
      for (const std::optional<int> end : {asked.low, asked.high}) {
        if (!end || low > high || (*end >= low && *end <= high)) continue;
        throw selector_.error(fmt::format("{} of {} runs from {} to {}, and has no {}",
                                          whole.rank() == 1 ? "the index" : fmt::format("index {}", level + 1),
                                          selector_.name, low, high, *end));
      }
    }
    if (places_.empty()) throw selector_.error("it has no elements with these data");
    return std::move(places_);
  }

 private:
  struct Extent {
    int low = INT_MAX, high = INT_MIN;
  };

  void visit(const Value& part, std::size_t level) {
    if (level == declared_.size()) {
      for (const std::size_t end = next_ + element_count(part); next_ < end; ++next_) places_.push_back(next_);
      return;
    }
    const Storage& rows = part.storage();
    if (rows.size() > 0) {
      declared_[level] = {std::min(declared_[level].low, rows.indexmin()),
                          std::max(declared_[level].high, rows.indexmax())};
    }
    const Selector::Range& asked = selector_.ranges[level];
    for (int i = rows.indexmin(); i <= rows.indexmax(); ++i) {
      if (i >= asked.low.value_or(i) && i <= asked.high.value_or(i)) {
        visit(part.at(i), level + 1);
      } else {
        next_ += element_count(part.at(i));
      }
    }
  }

  const Selector& selector_;
  std::vector<Extent> declared_;
  std::vector<std::size_t> places_;
  std::size_t next_ = 0;
};

DeclaredObject find_object(const Selector& selector, DeclaredAs expected) {
  constexpr std::size_t longest_compared = 100;
  const std::string wanted = lower_case(selector.name.substr(0, longest_compared));
  std::string nearest;
  std::size_t least_distance = SIZE_MAX;
  for (DeclaredObject& object : declared_objects()) {
    if (object.name == selector.name) return std::move(object);
    if (object.role != expected || object.name.empty()) continue;
    if (const std::size_t distance = edit_distance(wanted, lower_case(object.name)); distance < least_distance) {
      least_distance = distance;
      nearest = object.name;
    }
  }
  throw selector.error(fmt::format("the template declares no {}\nhint: {}-names lists every name", selector.name,
                                   nearest.empty() ? "" : fmt::format("the nearest name is {}; ", nearest)));
}

}  // namespace

double Selector::number_in(std::string_view part) const {
  std::string_view digits = part;
  if (digits.starts_with('+')) digits.remove_prefix(1);
  double value = 0;
  const auto [stop, problem] = fast_float::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (problem != std::errc() || stop != digits.data() + digits.size() || !std::isfinite(value))
    throw error(fmt::format("\"{}\" is not a finite number", part));
  return value;
}

Error Selector::error(const std::string& reason) const {
  return {"", fmt::format("{} {}{}: {}", flag, text, setting ? "=" + *setting : "", reason)};
}

std::vector<Selector> parse_selectors(std::string_view flag, std::string_view list) {
  return SelectorReader(flag, list).read_all();
}

Selection select(const Selector& selector, DeclaredAs expected) {
  DeclaredObject object = find_object(selector, expected);
  const int rank = object.value.rank();
  if (std::ssize(selector.ranges) > rank) {
    throw selector.error(rank == 0 ? fmt::format("{} is one number, and takes no index", object.name)
                                   : fmt::format("{} takes {} {}; a range is written with a colon, as 6:8", object.name,
                                                 rank, rank == 1 ? "index" : "indices"));
  }
  std::vector<std::size_t> places = ElementPicker(selector).pick(object.value);
  return {std::move(object), std::move(places)};
}

std::vector<std::size_t> places_within(const Selector& selector, const Value& array) {
  if (std::ssize(selector.ranges) > array.rank()) return {};
  return ElementPicker(selector).pick_those_there(array);
}

}  // namespace admb
