#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admb/base/error.hpp"
#include "admb/model/declared_objects.hpp"

/// How a user names elements of a template's objects: M, level(4), level(6:8), N(1990:2000,1) or N[,1].
namespace admb {

struct Selector {
  /// An end that is left out stands for the declared one.
  struct Range {
    std::optional<int> low, high;
  };

  std::string flag;  ///< That it came with, for messages.
  std::string text;  ///< As it was written, less its setting.
  std::string name;
  std::vector<Range> ranges;           ///< Of the leading indices. The others take all their values.
  std::optional<std::string> setting;  ///< What follows an equals sign.

  /// The setting as a number. Throws if it is not a finite one.
  [[nodiscard]] double number() const { return number_in(*setting); }
  /// The same for a part of it.
  [[nodiscard]] double number_in(std::string_view part) const;
  /// An error that starts by quoting the flag and the selector.
  [[nodiscard]] Error error(const std::string& reason) const;
};

/// Reads selectors that commas or blanks keep apart. Throws if there is none, or one is not well formed.
[[nodiscard]] std::vector<Selector> parse_selectors(std::string_view flag, std::string_view list);

/// Some elements of one object.
struct Selection {
  DeclaredObject object;
  std::vector<std::size_t> places;  ///< Counted from 0, last index fastest.
};

/// Throws if the template declares no such object, offering the nearest name of the `expected` kind, or if an index is
/// not a declared one. A selection is never empty.
[[nodiscard]] Selection select(const Selector& selector, DeclaredAs expected);

/// The places of those selected elements that the array has, which may be none.
[[nodiscard]] std::vector<std::size_t> places_within(const Selector& selector, const Value& array);

}  // namespace admb
