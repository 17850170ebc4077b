// Large arrays, from text on several threads and from NumPy's files.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "admb/arrays/array_input.hpp"
#include "admb/arrays/bulk_input.hpp"
#include "admb/arrays/npy_input.hpp"
#include "admb/base/files.hpp"
#include "admb/simd/threads.hpp"
#include "tests/support/helpers.hpp"

namespace {

using namespace admb;

/// Element i, j is 10 i + j + 0.5.
std::string table_text(int rows, int columns, const std::string& separator, const std::string& line_end) {
  std::string text;
  for (int i = 1; i <= rows; ++i) {
    for (int j = 1; j <= columns; ++j) text += fmt::format("{}.5{}", 10 * i + j, j < columns ? separator : line_end);
  }
  return text;
}

bool has_table_values(const dmatrix& m) {
  for (int i = 1; i <= m.rowmax(); ++i) {
    for (int j = 1; j <= m.colmax(); ++j) {
      if (m(i, j) != 10 * i + j + 0.5) return false;
    }
  }
  return true;
}

/// As the format's description in NumPy's manual has it.
template <class T>
std::string npy_bytes(const char* type, const char* shape, const std::vector<T>& values, bool by_columns = false) {
  std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}", type, by_columns ? "True" : "False", shape);
  header.resize(117, ' ');
  std::string bytes = std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header + '\n';
  for (const T value : values) {
    std::string element(sizeof(T), '\0');
    std::memcpy(element.data(), &value, sizeof(T));
    if (type[0] == '>') std::ranges::reverse(element);
    bytes += element;
  }
  return bytes;
}

/// A data file that names an .npy file beside it, and then has the number 7.
struct NamedNpy {
  explicit NamedNpy(const std::string& bytes) : stem(""), data('"' + name() + "\" 7"), in(data.path()) {
    write_file(path(), bytes);
  }
  NamedNpy(const NamedNpy&) = delete;
  NamedNpy& operator=(const NamedNpy&) = delete;
  ~NamedNpy() { std::remove(path().c_str()); }

  [[nodiscard]] std::string path() const { return std::string(stem.path()) + " x.npy"; }
  [[nodiscard]] std::string name() const { return std::filesystem::path(path()).filename().string(); }

  TemporaryFile stem, data;
  cifstream in;
};

template <class Array>
Array from_npy(const std::string& bytes, std::initializer_list<Value> bounds) {
  NamedNpy files(bytes);
  Array array;
  allocate_from_npy(files.in, array, bounds, "X");
  CHECK(files.in.number({}) == 7);
  return array;
}

}  // namespace

TEST_CASE("a large table is read on any number of threads, however its values are separated") {
  constexpr int rows = 12000;
  for (const auto& [separator, line_end] :
       {std::pair{" ", "\n"}, {"\t", "\r\n"}, {",", "\n"}, {"; ", " # a\n"}, {" ", " "}}) {
    const TemporaryFile file("# first\n" + table_text(rows, 3, separator, line_end) + "7");
    for (const int threads : {1, 3}) {
      set_thread_count(threads);
      const dmatrix m(1, rows, 1, 3);
      cifstream in(file.path());
      CHECK(read_in_bulk(in, ElementRanges(m), RowsInFile::anywhere));
      CHECK(has_table_values(m));
      CHECK(in.number({}) == 7);
    }
  }
  set_thread_count(0);
}

TEST_CASE("reading in bulk takes only what reading one by one takes in silence, and gives the same") {
  std::mt19937 random(1);
  const std::array<const char*, 16> pieces{" ", ",", ";", "\n", "\r\n", "\t", "",  "1",
                                           ".", "-", "+", "x",  "\"",   "e9", "#", "000"};
  int taken = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string text = table_text(4, 3, pieces.at(random() % 3), "\n");
    for (unsigned edits = random() % 3; edits > 0; --edits)
      text.replace(random() % text.size(), random() % 3, pieces.at(random() % pieces.size()));
    CAPTURE(text);
    const TemporaryFile file(text);
    const Warnings warnings;
    cifstream in_bulk(file.path());
    const int rows = 2 + trial % 3;
    const dmatrix found(1, rows, 1, 3);
    if (!warnings.text().empty() || !read_in_bulk(in_bulk, ElementRanges(found), RowsInFile::one_to_a_line)) continue;
    ++taken;
    cifstream singly(file.path());
    const dmatrix expected(1, rows, 1, 3);
    CHECK(message_of([&] { read(singly, expected, "m"); }) + warnings.text() == "");
    CHECK(std::equal(found(1).begin(), found(rows).end(), expected(1).begin()));
    CHECK(in_bulk.next_character() - in_bulk.text().data() == singly.next_character() - singly.text().data());
  }
  CHECK(taken > 1000);
}

TEST_CASE("a fault deep in a large table is found, and one with wrapped rows is read") {
  constexpr int rows = 12000;
  const auto complaints = [](const std::string& text, const dmatrix& m) {
    const TemporaryFile file(text);
    const Warnings warnings;
    cifstream in(file.path());
    const std::string error = message_of([&] { read(in, m, "m"); });
    return warnings.text() + error;
  };
  const dmatrix m(1, rows, 1, 3);
  std::string text = table_text(rows, 3, " ", "\n");
  const std::size_t at = text.find("\n110001.5") + 1;
  CHECK_CONTAINS(complaints(std::string(text).replace(at, 8, "NA"), m),
                 ":11000:1: error: expected a number for m(11000,1)");
  CHECK_CONTAINS(complaints(std::string(text).erase(at, 9) + "0", m), ":11000:1: warning: this line holds 2 values");
  CHECK(complaints(table_text(rows, 3, "\n", "\n"), m) == "");
  CHECK(has_table_values(m));
}

TEST_CASE("an .npy file gives its values in each type, order and byte order") {
  const auto check = [](const std::string& bytes) {
    const auto m = from_npy<dmatrix>(bytes, {2001, 2002, 0, 2});
    CHECK(m(2001, 0) == 1);
    CHECK(m(2001, 2) == 3);
    CHECK(m(2002, 1) == 5);
    CHECK(from_npy<imatrix>(bytes, {1, 2, 1, 3})(2, 1) == 4);
  };
  check(npy_bytes<double>("<f8", "(2, 3)", {1, 2, 3, 4, 5, 6}));
  check(npy_bytes<double>(">f8", "(2, 3)", {1, 2, 3, 4, 5, 6}));
  check(npy_bytes<double>("<f8", "(2L, 3L)", {1, 4, 2, 5, 3, 6}, true));
  check(npy_bytes<float>("<f4", "(2, 1, 3)", {1, 2, 3, 4, 5, 6}));
  check(npy_bytes<std::int64_t>("<i8", "(2, 3)", {1, 2, 3, 4, 5, 6}));
  check(npy_bytes<std::int16_t>(">i2", "(2, 3)", {1, 4, 2, 5, 3, 6}, true));
  check(npy_bytes<std::uint8_t>("|u1", "(2, 3)", {1, 2, 3, 4, 5, 6}));
  const std::string cube = npy_bytes<std::int8_t>("|i1", "(2, 2, 2)", {0, 4, 2, 6, 1, 5, 3, -7}, true);
  CHECK(from_npy<d3_array>(cube, {0, 1, 0, 1, 0, 1})(1, 1, 0) == 6);
  const ivector lengths("{1,2}");
  CHECK(from_npy<dmatrix>(npy_bytes<double>("<f8", "(3,)", {1, 2, 3}), {1, 2, 1, lengths})(2, 2) == 3);

  NamedNpy by_hand(npy_bytes<std::uint8_t>("|b1", "(2, 1)", {0, 1}));
  const dvector v(1, 2);
  by_hand.in >> v;
  CHECK(v(2) == 1);
}

TEST_CASE("a mapped array can be changed, and its file is not") {
  constexpr int rows = 50000;
  std::vector<double> values;
  for (int i = 1; i <= rows; ++i) values.insert(values.end(), {10 * i + 1.5, 10 * i + 2.5, 10 * i + 3.5});
  const std::string bytes = npy_bytes("<f8", "(50000, 3)", values);
  NamedNpy files(bytes);
  dmatrix m;
  allocate_from_npy(files.in, m, std::initializer_list<Value>{1, rows, 1, 3}, "X");
  CHECK(has_table_values(m));
  m(rows) = -1;
  CHECK(m(rows, 3) == -1);
  CHECK(read_file(files.path()) == bytes);
  values.back() = NAN;
  CHECK_REFUSED(from_npy<dmatrix>(npy_bytes("<f8", "(50000, 3)", values), {1, rows, 1, 3}), "has nan at [49999, 2]");
}

TEST_CASE("an .npy file that does not fit its array is refused, with the reason") {
  const std::vector<double> six{1, 2, 3.5, 4, 5, 6};
  const std::string good = npy_bytes("<f8", "(2, 3)", six);
  const auto refusal = [](const std::string& bytes) {
    return message_of([&] { from_npy<dmatrix>(bytes, {1, 2, 1, 3}); });
  };
  CHECK_CONTAINS(refusal(npy_bytes("<f8", "(3, 2)", six)),
                 "named for X, has shape (3, 2), but X is declared as (2, 3)\nhint: save its transpose");
  CHECK_CONTAINS(refusal(npy_bytes("<f8", "(6,)", six)), "has shape (6)");
  CHECK_CONTAINS(refusal(npy_bytes("<c8", "(2, 3)", six)), "has elements of type <c8");
  CHECK_CONTAINS(refusal(npy_bytes("<f8", "(2, 9223372036854775811)", six)), "its header promises");
  CHECK_CONTAINS(refusal(good.substr(0, good.size() - 1)), "has 47 bytes of elements, but its header promises 48");
  CHECK_CONTAINS(refusal("PK\x03\x04"), "is an archive");
  CHECK_CONTAINS(refusal("1 2 3 4 5 6"), "is not in NumPy's format");
  for (std::size_t size = 0; size < good.size(); ++size) CHECK_CONTAINS(refusal(good.substr(0, size)), ":1:2: error: ");
  CHECK_REFUSED(from_npy<imatrix>(good, {1, 2, 1, 3}), "has 3.5 at [0, 2], but X holds integers");
  CHECK_REFUSED(from_npy<dmatrix>(good, {1, 2000000000, 1, 3}), "is declared as (2000000000, 3)");
  const TemporaryFile data("absent.npy");
  cifstream in(data.path());
  CHECK_REFUSED(read(in, dvector(1, 2), "y"), "absent.npy, named for y, cannot be read");
}
