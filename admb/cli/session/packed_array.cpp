#include "admb/cli/session/packed_array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <climits>
#include <cmath>

#include "admb/arrays/walk.hpp"
#include "admb/base/error.hpp"
#include "admb/model/declared_objects.hpp"

namespace admb {
namespace {

constexpr double ragged_mark = -1;

struct Extents {
  std::vector<int> firsts, sizes;  ///< For each level, from the outermost.
  bool sizes_differ = false, firsts_differ = false;
};

Extents extents_of(const Value& array) {
  if (array.rank() == 0) return {};
  const Storage& storage = array.storage();
  Extents whole{std::vector(array.rank() - 1, 1), std::vector(array.rank() - 1, 0)};
  for (int i = storage.indexmin(); array.rank() > 1 && i <= storage.indexmax(); ++i) {
    const Extents member = extents_of(array.at(i));
    if (i == storage.indexmin()) whole = member;
    whole.sizes_differ = whole.sizes_differ || member.sizes_differ || member.sizes != whole.sizes;
    whole.firsts_differ = whole.firsts_differ || member.firsts_differ || member.firsts != whole.firsts;
  }
  whole.firsts.insert(whole.firsts.begin(), storage.indexmin());
  whole.sizes.insert(whole.sizes.begin(), storage.size());
  return whole;
}

std::vector<int> without_ones(std::vector<int> sizes) {
  std::erase(sizes, 1);
  return sizes;
}

std::string sizes_in_words(const std::vector<int>& sizes) {
  if (sizes.size() > 1) return fmt::format("{} values", fmt::join(sizes, " by "));
  return sizes.empty() || sizes[0] == 1 ? "one value" : fmt::format("{} values", sizes[0]);
}

class Unpacker {
 public:
  explicit Unpacker(std::span<const double> packed) : rest_(packed) {}

  /// `name` is that of a member, as y(2), below the top.
  void take_like(const Value& declared, const std::string& name) {
    if (rest_.empty() || rest_[0] != ragged_mark) return take_regular(declared, name);
    take(2);
    const int members = take_count();
    if (declared.rank() == 0 || members != declared.storage().size())
      refuse(declared, name, fmt::format("a list of {}", members));
    for (int i = declared.storage().indexmin(); i <= declared.storage().indexmax(); ++i)
      take_like(declared.at(i), fmt::format("{}({})", name, i));
  }

  std::vector<double> elements;

 private:
  std::span<const double> take(double count) {
    if (count > static_cast<double>(rest_.size())) throw Error("", "an array in a list of values is cut short");
    const std::span<const double> taken = rest_.first(static_cast<std::size_t>(count));
    rest_ = rest_.subspan(taken.size());
    return taken;
  }

  int take_count() {
    const double count = take(1)[0];
    if (std::isnan(count) || count < 0 || count > INT_MAX)
      throw Error("", fmt::format("an array in a list of values has the size {}", count));
    return static_cast<int>(count);
  }

  void take_regular(const Value& declared, const std::string& name) {
    std::vector<int> sizes;
    double count = 1;
    for (int levels = take_count(); levels > 0; --levels) {
      take(1);
      count *= sizes.emplace_back(take_count());
    }
    const Extents wanted = extents_of(declared);
    const bool has_shape =
        wanted.sizes_differ ? without_ones(sizes).size() <= 1 : without_ones(sizes) == without_ones(wanted.sizes);
    if (count != static_cast<double>(element_count(declared)) || (count > 0 && !has_shape))
      refuse(declared, name, sizes_in_words(sizes));
    const std::span<const double> taken = take(count);
    elements.insert(elements.end(), taken.begin(), taken.end());
  }

  [[noreturn]] static void refuse(const Value& declared, const std::string& name, const std::string& given) {
    const Extents wanted = extents_of(declared);
    const std::string needed =
        wanted.sizes_differ ? fmt::format("a list of {}", wanted.sizes[0]) : sizes_in_words(wanted.sizes);
    const bool has_indices = declared.rank() > 0 && element_count(declared) > 0;
    throw Error(fmt::format("{}{} needs {}, and was given {}", name,
                            has_indices ? fmt::format(", with the indices {},", shape_of(declared)) : "", needed,
                            given));
  }

  std::span<const double> rest_;
};

}  // namespace

void append_packed(const Value& array, std::vector<double>& packed) {
  const Extents extents = extents_of(array);
  const bool is_ragged = extents.sizes_differ || extents.firsts_differ;
  packed.push_back(is_ragged ? ragged_mark : array.rank());
  for (int level = 0; level < (is_ragged ? 1 : array.rank()); ++level) {
    packed.push_back(extents.firsts[level]);
    packed.push_back(extents.sizes[level]);
  }
  if (is_ragged) {
    for (int i = 0; i < extents.sizes[0]; ++i) append_packed(array.at(extents.firsts[0] + i), packed);
  } else {
    for (const Cell& each : elements_in(array)) packed.push_back(each.value);
  }
}

std::vector<double> unpack_like(std::span<const double> packed, const Value& declared, const std::string& name) {
  Unpacker unpacker(packed);
  unpacker.take_like(declared, name);
  return std::move(unpacker.elements);
}

}  // namespace admb
