#include "admb/arrays/npy_input.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <utility>

#include "admb/arrays/element_ranges.hpp"
#include "admb/base/files.hpp"
#include "admb/base/input/data_text.hpp"
#include "admb/base/input/find_file.hpp"
#include "admb/base/input/npy_file.hpp"
#include "admb/simd/threads.hpp"

namespace admb {
namespace {

namespace fs = std::filesystem;

struct NextWord {
  std::string_view text;
  const char* end;  ///< After any closing quote.
};

NextWord next_word(const cifstream& in) {
  const char* last = in.text().data() + in.text().size();
  const char* start = std::find_if_not(in.next_character(), last, is_between_values);
  if (start == last || *start != '"') {
    const char* stop = std::find_if(start, last, is_between_values);
    return {{start, stop}, stop};
  }
  const char* stop = std::find_if(start + 1, last, [](char c) { return c == '"' || is_line_end(c); });
  return {{start + 1, stop}, stop != last && *stop == '"' ? stop + 1 : stop};
}

/// The size and the lowest index of each level of an array.
struct Extents {
  std::vector<int> lows, sizes;
  bool is_ragged = false;
  double count = 0;
};

void add_extents(const Value& part, std::size_t level, Extents& extents) {
  const Storage& storage = part.storage();
  if (level == extents.sizes.size()) {
    extents.lows.push_back(storage.indexmin());
    extents.sizes.push_back(storage.size());
  }
  extents.is_ragged = extents.is_ragged || storage.size() != extents.sizes[level];
  if (part.rank() == 1) {
    extents.count += storage.size();
    return;
  }
  for (const Storage& row : rows_of(storage)) add_extents({row, part.kind(), part.rank() - 1}, level + 1, extents);
}

template <class Sizes>
std::vector<std::size_t> without_ones(const Sizes& sizes) {
  std::vector<std::size_t> kept;
  std::ranges::copy_if(sizes, std::back_inserter(kept), [](auto size) { return size != 1; });
  return kept;
}

/// One file, as it is read for one array.
class NpyReader {
 public:
  NpyReader(cifstream& in, const char* name)
      : in_(in), name_(name != nullptr ? name : "the array that is read by hand"), word_(next_word(in)), file_(open()) {
    in.rdbuf()->pubseekpos(word_.end - in.text().data());
  }

  [[nodiscard]] std::size_t size() const { return file_.size(); }
  [[nodiscard]] bool is_flat() const { return without_ones(file_.shape()).size() <= 1; }

  /// Levels of one element do not count, so a column serves as a vector.
  void check_shape(const Extents& extents) const {
    const std::vector<std::size_t> found = without_ones(file_.shape());
    const std::vector<std::size_t> wanted = without_ones(extents.sizes);
    const std::string shape = fmt::format("has shape ({})", fmt::join(file_.shape(), ", "));
    if (extents.is_ragged) {
      if (is_flat() && static_cast<double>(file_.size()) == extents.count) return;
      refuse(fmt::format("{}, but {} is ragged, with {:.0f} elements", shape, name_, extents.count),
             "save a ragged array as one vector, with its rows one after another");
    }
    if (found == wanted) return;
    const bool is_transposed = std::ranges::equal(found, std::vector(wanted.rbegin(), wanted.rend()));
    refuse(fmt::format("{}, but {} is declared as ({})", shape, name_, fmt::join(extents.sizes, ", ")),
           is_transposed ? "save its transpose" : "check the sizes that the data file gives before this point");
  }

  void copy_to(const Value& array) const {
    const ElementRanges ranges(array);
    for_each_tile(file_.size(), [&](std::size_t first, std::size_t last) {
      std::vector<double> numbers(last - first);
      file_.read(first, numbers);
      check_values(numbers, first, array.kind());
      ElementRanges::Cursor cursor = ranges.cursor_at(first);
      for (const double number : numbers) cursor.put(number);
    });
  }

  /// Whether the array can lie on the file itself. A small one is copied, which leaves its file free to be changed.
  [[nodiscard]] bool is_worth_mapping() const {
    constexpr std::size_t least_elements = 1 << 17;
    return file_.is_native() && file_.size() >= least_elements && file_.size() < INT_MAX;
  }

  void map_to(Storage& array, const Extents& extents) {
    double* const elements = file_.keep_elements();
    for_each_tile(file_.size(), [&](std::size_t first, std::size_t last) {
      check_values({elements + first, elements + last}, first, Kind::number);
    });
    array.lay_over(elements, static_cast<int>(extents.sizes.size()), extents.lows.data(), extents.sizes.data());
  }

 private:
  [[nodiscard]] NpyFile open() const {
    const fs::path given(word_.text);
    const fs::path beside = input_path(fs::path(in_.get_file_name().text()).parent_path() / given);
    std::error_code ignored;
    try {
      return NpyFile(fs::exists(beside, ignored) ? beside : input_path(given));
    } catch (const NpyFault& fault) {
      refuse(fault.what(), fault.hint);
    }
  }

  void check_values(std::span<const double> numbers, std::size_t first, Kind kind) const {
    // Any number that is not finite makes the sum so, and summing is far quicker than looking at each.
    if (kind != Kind::integer && std::isfinite(sum_values(numbers.data(), numbers.size()))) return;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      const double number = numbers[i];
      if (!std::isfinite(number))
        refuse(fmt::format("has {} at [{}]", number, indices_of(first + i)), no_missing_marker);
      if (kind == Kind::integer && !is_int(number)) {
        refuse(fmt::format("has {} at [{}], but {} holds integers", number, indices_of(first + i), name_),
               "integers are whole, and go up to 2147483647; round the values, or declare numbers");
      }
    }
  }

  /// As NumPy counts them, from 0.
  [[nodiscard]] std::string indices_of(std::size_t number) const {
    std::vector<std::size_t> indices = file_.shape();
    for (auto index = indices.rbegin(); index != indices.rend(); ++index)
      number /= std::exchange(*index, number % *index);
    return fmt::format("{}", fmt::join(indices, ", "));
  }

  [[noreturn]] void refuse(const std::string& text, const char* hint) const {
    template_line = line_;  // This may be another thread.
    in_.refuse(std::to_address(word_.text.begin()), fmt::format("{}, named for {}, {}", word_.text, name_, text), hint);
  }

  cifstream& in_;
  const char* name_;
  Line line_ = template_line;
  NextWord word_;
  NpyFile file_;
};

void check_and_copy(const NpyReader& reader, const Value& array) {
  Extents extents;
  add_extents(array, 0, extents);
  reader.check_shape(extents);
  reader.copy_to(array);
}

}  // namespace

bool names_npy_file(const cifstream& in) {
  constexpr std::size_t ending = 4;
  const std::string_view word = in.has_value() ? next_word(in).text : "";
  if (word.size() <= ending) return false;
  const std::string_view extension = word.substr(word.size() - ending);
  return equal_but_for_case(extension, ".npy") || equal_but_for_case(extension, ".npz");
}

void read_npy(cifstream& in, const Value& array, const char* name) { check_and_copy(NpyReader(in, name), array); }

void allocate_from_npy(cifstream& in, const Value& array, std::span<const Value> bounds, const char* name) {
  NpyReader reader(in, name);
  auto& storage = const_cast<Storage&>(array.storage());
  Extents extents{.is_ragged = std::ranges::any_of(bounds, &Value::rank), .count = count_within(bounds)};
  for (std::size_t level = 0; !extents.is_ragged && level + 1 < bounds.size(); level += 2) {
    extents.lows.push_back(static_cast<int>(bounds[level].cell().value));
    extents.sizes.push_back(static_cast<int>(count_within(bounds.subspan(level, 2))));
  }
  // A wrong size must be refused before it takes all memory. Bounds that are arrays may still be alike.
  if (!extents.is_ragged || extents.count != static_cast<double>(reader.size())) reader.check_shape(extents);
  if (!extents.is_ragged && array.kind() == Kind::number && reader.is_worth_mapping())
    return reader.map_to(storage, extents);
  storage.allocate_shape(array.kind(), array.rank(), bounds.data(), static_cast<int>(bounds.size()));
  if (extents.is_ragged && reader.is_flat()) return reader.copy_to(array);
  check_and_copy(reader, array);
}

}  // namespace admb
