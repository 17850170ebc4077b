#include "admb/base/input/npy_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <system_error>
#include <utility>

namespace admb {
namespace {

constexpr const char* how_to_save = "write it with numpy.save()";

template <class T>
double converted(const char* element, bool is_swapped) {
  std::array<char, sizeof(T)> bytes{};
  std::memcpy(bytes.data(), element, sizeof(T));
  if (is_swapped) std::ranges::reverse(bytes);
  return static_cast<double>(std::bit_cast<T>(bytes));
}

struct ElementType {
  std::string_view code;  ///< NumPy's, less the byte order.
  std::size_t bytes;
  double (*convert)(const char*, bool);
};

template <class T>
constexpr ElementType type_of(std::string_view code) {
  return {code, sizeof(T), converted<T>};
}

constexpr std::array element_types{
    type_of<double>("f8"),        type_of<float>("f4"),         type_of<std::int64_t>("i8"),
    type_of<std::int32_t>("i4"),  type_of<std::int16_t>("i2"),  type_of<std::int8_t>("i1"),
    type_of<std::uint64_t>("u8"), type_of<std::uint32_t>("u4"), type_of<std::uint16_t>("u2"),
    type_of<std::uint8_t>("u1"),  type_of<std::uint8_t>("b1")};

[[noreturn]] void refuse_header() { throw NpyFault("has a damaged header", how_to_save); }

std::string_view after_any_of(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

/// The header is a Python dictionary. Returns its text from the value of `key` on.
std::string_view value_of_key(std::string_view header, std::string_view key) {
  const std::size_t at = header.find(key);
  const std::size_t colon = at == std::string_view::npos ? at : header.find(':', at);
  if (colon == std::string_view::npos) refuse_header();
  return after_any_of(header.substr(colon + 1), " ");
}

std::vector<std::size_t> shape_in(std::string_view tuple) {
  if (!tuple.starts_with('(')) refuse_header();
  std::vector<std::size_t> shape;
  tuple.remove_prefix(1);
  // Python 2 wrote an L after each size.
  while (!(tuple = after_any_of(tuple, " ,L")).starts_with(')')) {
    const char* start = std::to_address(tuple.begin());
    const auto [stop, problem] = std::from_chars(start, start + tuple.size(), shape.emplace_back());
    if (problem != std::errc()) refuse_header();
    tuple.remove_prefix(stop - start);
  }
  return shape;
}

platform::MappedFile mapped(const std::filesystem::path& file) {
  try {
    return platform::MappedFile(file);
  } catch (const std::system_error& error) {
    throw NpyFault("cannot be read: " + error.code().message(),
                   "a name is sought beside the data file, and then in the current folder");
  }
}

}  // namespace

NpyFile::NpyFile(const std::filesystem::path& file) : file_(mapped(file)) {
  constexpr std::string_view magic = "\x93NUMPY";
  constexpr std::size_t version_bytes = 2;
  constexpr int latest_version = 3;
  std::string_view rest(file_.bytes().data(), file_.bytes().size());
  if (rest.starts_with("PK")) throw NpyFault("is an archive of arrays", "write each with numpy.save(), not savez()");
  if (!rest.starts_with(magic)) throw NpyFault("is not in NumPy's format", how_to_save);
  const auto take = [&](std::size_t count) {
    if (rest.size() < count) refuse_header();
    return std::exchange(rest, rest.substr(count)).substr(0, count);
  };
  const int version = static_cast<unsigned char>(take(magic.size() + version_bytes)[magic.size()]);
  if (version < 1 || version > latest_version)
    throw NpyFault(fmt::format("is in version {} of NumPy's format, which is not known", version), how_to_save);
  const std::string_view length = take(version == 1 ? 2 : 4);  // With its lowest byte first.
  std::size_t header_bytes = 0;
  for (auto byte = length.rbegin(); byte != length.rend(); ++byte)
    header_bytes = header_bytes << 8U | static_cast<unsigned char>(*byte);
  read_header(take(header_bytes));

  double needed = static_cast<double>(element_bytes_);  // A damaged shape must not overflow.
  for (const std::size_t side : shape_) {
    needed *= static_cast<double>(side);
    size_ *= side;
  }
  if (needed != static_cast<double>(rest.size())) {
    throw NpyFault(fmt::format("has {} bytes of elements, but its header promises {:.0f}", rest.size(), needed),
                   "it may have been cut short, or have had a second array added; write it again");
  }
  elements_ = file_.bytes().last(rest.size()).data();
  if (std::ranges::find(npy_inputs(), file) == npy_inputs().end()) npy_inputs().push_back(file);
}

void NpyFile::read_header(std::string_view header) {
  constexpr const char* how_to_convert = "save it as float64, as with numpy.save(name, numpy.asarray(x, dtype=float))";
  const std::string_view description = value_of_key(header, "descr");
  if (description.starts_with('[')) throw NpyFault("holds records with named fields, not numbers", how_to_convert);
  const std::string_view quoted = after_any_of(description, "'\"");
  const std::string_view type = quoted.substr(0, quoted.find_first_of("'\""));
  const auto* known = std::ranges::find(element_types, after_any_of(type, "<>|="), &ElementType::code);
  if (known == element_types.end()) {
    constexpr std::size_t longest_shown = 20;
    throw NpyFault(
        fmt::format("has elements of type {}, which are not real numbers of 32 or 64 bits, integers or booleans",
                    type.substr(0, longest_shown)),
        how_to_convert);
  }
  element_bytes_ = known->bytes;
  convert_ = known->convert;
  is_double_ = known->code == "f8";
  is_swapped_ = type.starts_with(std::endian::native == std::endian::little ? '>' : '<');

  const std::string_view order = value_of_key(header, "fortran_order");
  if (!order.starts_with("True") && !order.starts_with("False")) refuse_header();
  shape_ = shape_in(value_of_key(header, "shape"));
  is_by_columns_ = order.starts_with("True") && std::ranges::count(shape_, 1U) + 1 < std::ssize(shape_);
}

std::size_t NpyFile::place_by_columns(std::size_t number) const {
  std::size_t place = 0;
  for (auto side = shape_.rbegin(); side != shape_.rend(); ++side) {
    place = place * *side + number % *side;
    number /= *side;
  }
  return place;
}

void NpyFile::read(std::size_t first, std::span<double> to) const {
  if (is_native()) {
    std::memcpy(to.data(), elements_ + first * sizeof(double), to.size_bytes());
    return;
  }
  for (std::size_t i = 0; i < to.size(); ++i) {
    const std::size_t place = is_by_columns_ ? place_by_columns(first + i) : first + i;
    to[i] = convert_(elements_ + place * element_bytes_, is_swapped_);
  }
}

bool NpyFile::is_native() const {
  const bool is_aligned = (elements_ - file_.bytes().data()) % sizeof(double) == 0;
  return is_double_ && !is_swapped_ && !is_by_columns_ && is_aligned;
}

double* NpyFile::keep_elements() {
  file_.keep();
  return reinterpret_cast<double*>(elements_);
}

std::vector<std::filesystem::path>& npy_inputs() {
  static std::vector<std::filesystem::path> files;
  return files;
}

}  // namespace admb
