#include "admb/base/input/labels.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "admb/base/input/data_text.hpp"
#include "admb/base/input/find_file.hpp"

namespace admb {
namespace {

using Label = DataNotes::Label;

/// The elements of an init_number_vector are a[1], a[2] and so on, and one label may stand for them all.
std::string_view without_index(std::string_view name) { return name.substr(0, name.find('[')); }

}  // namespace

void check_label(cifstream& in, std::string_view name) {
  static const int has_warned = std::ios::xalloc();
  static const int last_was_unknown = std::ios::xalloc();
  const std::vector<Label>& labels = in.notes().labels;
  if (labels.empty() || in.iword(has_warned) != 0 || !in.has_value()) return;
  const std::string_view text = in.text();
  const char* value = std::find_if_not(in.next_character(), text.data() + text.size(), is_between_values);
  const auto labels_before = [&](std::size_t place) {
    return std::span<const Label>(std::ranges::lower_bound(labels, place, {}, &Label::next_value),
                                  std::ranges::upper_bound(labels, place, {}, &Label::next_value));
  };
  const auto here = labels_before(value - text.data());
  const auto is_own = [&](const Label& label) {
    return equal_but_for_case(label.name, name) || equal_but_for_case(label.name, without_index(name));
  };
  const bool follows_unknown = std::exchange(in.iword(last_was_unknown), 0) != 0;
  if (std::ranges::any_of(here, is_own)) return;

  // Several names in a row are a heading, which says nothing of where each value lies.
  const auto elsewhere = std::ranges::find_if(labels, [&](const Label& label) {
    return label.name == name && label.next_value < text.size() && labels_before(label.next_value).size() == 1;
  });
  // One unknown label among others that fit is a parameter that has been renamed. Two in a row are another model's.
  const bool is_unknown = !here.empty() && here.back().has_colon;
  in.iword(last_was_unknown) = is_unknown ? 1 : 0;
  std::string problem;
  if (!here.empty() && ((is_unknown && follows_unknown) || elsewhere != labels.end())) {
    problem = fmt::format("the values labelled {} are read for {}", here.back().name, name);
  } else if (elsewhere != labels.end()) {
    const bool is_later = text.data() + elsewhere->place > value;
    problem = fmt::format("{} is read from here, but its label comes {}", name, is_later ? "later" : "earlier");
  } else {
    return;
  }
  in.iword(has_warned) = 1;
  in.warn_at(value, problem +
                        ". Starting values are taken in the order of PARAMETER_SECTION, whatever their labels; "
                        "check that the file has this model's parameters, in their order and sizes");
}

}  // namespace admb
