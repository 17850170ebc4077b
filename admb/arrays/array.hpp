#pragma once

#include <iosfwd>
#include <type_traits>
#include <utility>

#include "admb/arrays/storage.hpp"
#include "admb/base/random.hpp"

// clang-format off
#define ADMB_CONTAINERS(X) \
  X(dvector, double, 1) X(dmatrix, double, 2) X(d3_array, double, 3) X(d4_array, double, 4) \
  X(d5_array, double, 5) X(d6_array, double, 6) X(d7_array, double, 7) \
  X(ivector, int, 1) X(imatrix, int, 2) X(i3_array, int, 3) X(i4_array, int, 4) \
  X(i5_array, int, 5) X(i6_array, int, 6) X(i7_array, int, 7) \
  X(dvar_vector, admb::Cell, 1) X(dvar_matrix, admb::Cell, 2) X(dvar3_array, admb::Cell, 3) \
  X(dvar4_array, admb::Cell, 4) X(dvar5_array, admb::Cell, 5) X(dvar6_array, admb::Cell, 6) \
  X(dvar7_array, admb::Cell, 7)
// clang-format on

#define ADMB_DECLARE(name, T, R) class name;
ADMB_CONTAINERS(ADMB_DECLARE)
#undef ADMB_DECLARE
class independent_variables;
class dvar_vector_position;
class dmatrix_position;
class dvar_matrix_position;
class uistream;
class uostream;

namespace admb {

/// ADMB's name for R levels of T. With no level, it is the type of one value.
template <class T, int R>
struct Named {
  using type = std::conditional_t<std::is_same_v<T, Cell>, dvariable, T>;
};
#define ADMB_NAME(name, T, R) \
  template <>                 \
  struct Named<T, R> {        \
    using type = name;        \
  };
ADMB_CONTAINERS(ADMB_NAME)
#undef ADMB_NAME
template <class T, int R>
using ArrayOf = typename Named<T, R>::type;

/// The element type of a result computed from T and U.
template <class T, class U = double>
using Promoted = std::conditional_t<std::is_same_v<T, Cell> || std::is_same_v<U, Cell>, Cell, double>;

template <bool condition>
using If = std::enable_if_t<condition, int>;

/// Reads "{1,2,3}" or "{1,2}{3,4}" into an array, or else the file of that name. An unallocated vector or matrix
/// takes the shape that it finds.
void fill_from_text(const Value& array, const char* text);
/// Makes `vector` one column of a text file.
void read_column(Storage& vector, const char* file, int column);
/// Starts a recording whose inputs are `values`, and makes `variables` those inputs.
void start_recording(const independent_variables& values, Storage& variables);
/// The index that a uniform draw picks when each has a chance in proportion to its weight.
[[nodiscard]] int pick_index(const Storage& weights, double draw);

/// ADMB's containers: R levels of T, where T is int, double or a variable. Each level has its own range of indices,
/// and rows may differ. Copy construction, rows and subvectors share the elements; assignment copies them. As in ADMB,
/// elements can be written through a const reference.
template <class T, int R>
class Array : public Storage {
  static constexpr bool varies = std::is_same_v<T, Cell>;
  using Self = ArrayOf<T, R>;
  using Stored = std::conditional_t<R == 1, T, ArrayOf<T, R - 1>>;
  using Reference = std::conditional_t<R == 1 && varies, prevariable, Stored&>;
  template <class U>
  static constexpr bool accepts = varies || !std::is_same_v<U, Cell>;
  template <class U>
  static constexpr bool converts = varies ? std::is_same_v<U, double> : R == 1 && !std::is_same_v<U, T> && accepts<U>;

 public:
  Array() = default;
  Array(const Array&) = default;
  Array(Array&&) noexcept = default;
  ~Array() = default;
  /// Zeros, with a low and a high bound for each level. Here and below, numbers are taken by value, so that a class's
  /// constant needs no definition.
  template <class... Bounds>
  Array(const Value& low, const Value& high, Bounds... inner) {  // NOLINT(performance-*)
    allocate(low, high, inner...);                               // NOLINT(performance-*)
  }
  template <class U, If<converts<U>> = 0>
  Array(const Array<U, R>& other) {
    assign(*this, other);
  }
  /// From "{1,2,3}". As in ADMB, text converts by itself to a vector that is not of integers, and 0 to an empty one.
  template <class U = T, If<R == 1 && !std::is_same_v<U, int>> = 0>
  Array(const char* text) {
    if (text != nullptr) fill(text);
  }
  template <class U = T, If<R == 2 || (R == 1 && std::is_same_v<U, int>)> = 0>
  explicit Array(const char* text) {
    fill(text);
  }
  /// One column of a text file.
  template <class Char, If<R == 1 && std::is_same_v<T, double> && std::is_same_v<const Char, const char>> = 0>
  Array(Char* file, int column) {
    read_column(*this, file, column);
  }
  /// A copy of `count` numbers, indexed from 0.
  template <class Number, If<R == 1 && std::is_arithmetic_v<Number>> = 0>
  Array(unsigned count, Number* numbers) : Array(0, static_cast<int>(count) - 1) {
    generate([&] { return *numbers++; });
  }
  /// Zeros in a shape that adjoint code saved.
  template <class Position, If<R == 2 && std::is_base_of_v<dmatrix_position, Position>> = 0>
  Array(const Position& saved) : Array(saved.row_min, saved.row_max, saved.lb, saved.ub) {}
  template <class U = T, If<std::is_same_v<U, Cell> && R == 1> = 0>
  Array(const independent_variables& values) {
    start_recording(values, *this);
  }

  // Assignments return the class that models name.
  Self& operator=(const Array& other) {
    assign(*this, other);
    return self();
  }
  template <class U, If<accepts<U>> = 0>
  Self& operator=(const Array<U, R>& other) {
    assign(*this, other);
    return self();
  }
  Self& operator=(double number) {
    assign(*this, number);
    return self();
  }
  template <class U = T, If<std::is_same_v<U, Cell>> = 0>
  Self& operator=(const prevariable& variable) {
    assign(*this, variable);
    return self();
  }

  template <class... Bounds, If<(... && std::is_convertible_v<Bounds, Value>)> = 0>
  void allocate(const Value& low, const Value& high, Bounds... inner) {  // NOLINT(performance-*)
    static_assert(sizeof...(inner) <= 2 * R - 2, "the array has fewer levels than these bounds");
    const Value bounds[] = {low, high, inner...};
    allocate_shape(kind_of<T>, R, bounds, 2 + sizeof...(inner));
  }
  template <class U>
  void allocate(const Array<U, R>& shape) {
    allocate_like(kind_of<T>, shape);
    initialize();
  }
  void allocate() { deallocate(); }
  void allocate(const char* text) {
    deallocate();
    fill(text);
  }
  void safe_allocate(int low, int high) { allocate(low, high); }
  void safe_deallocate() { deallocate(); }
  void allocatec(const Array& shared) { shallow_copy(shared); }
  /// Multiplies a vector's highest index by `factor`, and keeps the elements that fit.
  void reallocate(double factor) {
    const Self old = self();
    allocate(indexmin(), factor * indexmax());
    for (int i = indexmin(); i <= indexmax() && i <= old.indexmax(); ++i) (*this)(i) = old(i);
  }
  [[nodiscard]] int allocated() const { return size() > 0 ? 1 : 0; }
  void initialize() const { assign(*this, 0.0); }
  void initialize(const Array<double, R>& numbers) const { assign(*this, numbers); }

  // Elements and parts.

  Reference operator()(int i) const {
    if constexpr (R == 1 && varies) {
      return prevariable(run<Cell>() + offset(i));
    } else {
      return run<Stored>()[offset(i)];
    }
  }
  /// An element or a row; of a vector, the part from i to j.
  decltype(auto) operator()(int i, int j) const {
    if constexpr (R == 1) {
      return sub(i, j);
    } else {
      return (*this)(i)(j);
    }
  }
  decltype(auto) operator()(int i, int j, int k) const {
    static_assert(R >= 3, "more indices than the array has levels");
    return (*this)(i)(j)(k);
  }
  decltype(auto) operator()(int i, int j, int k, int l) const { return (*this)(i, j, k)(l); }
  decltype(auto) operator()(int i, int j, int k, int l, int m) const { return (*this)(i, j, k, l)(m); }
  decltype(auto) operator()(int i, int j, int k, int l, int m, int n) const { return (*this)(i, j, k, l, m)(n); }
  decltype(auto) operator()(int i, int j, int k, int l, int m, int n, int o) const {
    return (*this)(i, j, k, l, m, n)(o);
  }
  /// A copy of the elements that `indices` names, at every level.
  Self operator()(const ivector& indices) const;
  Reference operator[](int i) const { return (*this)(i); }
  template <class... Indices>
  decltype(auto) elem(Indices... indices) const {
    return (*this)(indices...);
  }
  template <class... Indices>
  [[nodiscard]] double& elem_value(Indices... indices) const {
    return value((*this)(indices...));
  }
  [[nodiscard]] Self sub(int low, int high) const {
    Self part;
    part.view(*this, sizeof(Stored), low, high);
    return part;
  }
  [[nodiscard]] Stored* begin() const { return run<Stored>(); }
  [[nodiscard]] Stored* end() const { return begin() + size(); }
  [[nodiscard]] Stored* initpointer() const { return begin(); }
  /// Where element 0 would lie, so that get_v()[i] is element i.
  [[nodiscard]] Stored* get_v() const { return begin() - indexmin(); }
  [[nodiscard]] const Stored* address() const { return get_v(); }
  [[nodiscard]] bool is_valid_index(int i) const { return indexmin() <= i && i <= indexmax(); }
  [[nodiscard]] bool is_valid_row(int i) const { return is_valid_index(i); }

  // Ranges. Columns are the innermost level, then come rows, slices and hyperslices.

#define ADMB_LEVEL(name, level)                                                     \
  [[nodiscard]] int name##min() const { return first_part_at<level>().indexmin(); } \
  [[nodiscard]] int name##max() const { return first_part_at<level>().indexmax(); } \
  [[nodiscard]] int name##size() const { return first_part_at<level>().size(); }
  ADMB_LEVEL(col, 1)
  ADMB_LEVEL(row, 2)
  ADMB_LEVEL(slice, 3)
  ADMB_LEVEL(hslice, 4)
#undef ADMB_LEVEL
  [[nodiscard]] int size_count() const { return static_cast<int>(element_count(*this)); }

  /// These renumber this array alone; others that share its elements keep their numbering.
  Self& shift(int low) {
    renumber(low);
    return self();
  }
  Self& operator++() { return shift(indexmin() + 1); }
  Self& operator--() { return shift(indexmin() - 1); }
  void rowshift(int low) { shift_level<2>(low); }
  void colshift(int low) { shift_level<1>(low); }
  void sliceshift(int low) { shift_level<3>(low); }

  // Filling. A variable of type long is a seed for the older stream, and an int one for a new generator.

  void fill(const char* text) const { fill_from_text(*this, text); }
  /// Returns the number that would come next.
  double fill_seqadd(double start, double step) const {
    generate([&] { return std::exchange(start, start + step); });
    return start;
  }
  template <class Vector>
  void rowfill(int i, const Vector& values) const {
    (*this)(i) = values;
  }
  template <class Vector>
  void colfill(int j, const Vector& values) const {
    for (int i = indexmin(); i <= indexmax(); ++i) (*this)(i, j) = values(i);
  }
#define ADMB_BY_LINE(name)                                \
  template <class... Arguments>                           \
  void row##name(int i, Arguments&&... arguments) const { \
    (*this)(i).name(arguments...);                        \
  }                                                       \
  template <class... Arguments>                           \
  void col##name(int j, Arguments&&... arguments) const { \
    ArrayOf<T, 1> column(indexmin(), indexmax());         \
    column.name(arguments...);                            \
    colfill(j, column);                                   \
  }
  ADMB_BY_LINE(fill_randu)
  ADMB_BY_LINE(fill_randn)
  ADMB_BY_LINE(fill_randu_ni)
  ADMB_BY_LINE(fill_randn_ni)
#undef ADMB_BY_LINE
  void rowfill_seqadd(int i, double start, double step) const { (*this)(i).fill_seqadd(start, step); }
  void colfill_seqadd(int j, double start, double step) const {
    for (int i = indexmin(); i <= indexmax(); ++i) (*this)(i, j) = std::exchange(start, start + step);
  }

  using Rng = const random_number_generator&;
  void fill_randu(Rng rng) const {
    generate([&] { return randu(rng); });
  }
  void fill_randn(Rng rng) const {
    generate([&] { return randn(rng); });
  }
  void fill_randcau(Rng rng) const {
    generate([&] { return randcau(rng); });
  }
  void fill_randbi(double chance, Rng rng) const {
    generate([&] { return randu(rng) <= chance; });
  }
  void fill_randpoisson(double mean, Rng rng) const {
    generate([&] { return randpoisson(mean, rng); });
  }
  void fill_randnegbinomial(double mean, double tau, Rng rng) const {
    generate([&] { return randnegbinomial(mean, tau, rng); });
  }
  void fill_multinomial(Rng rng, const Array<double, 1>& weights) const;
  void fill_randu(long& seed) const {
    generate_from_old_stream([copy = seed]() mutable { return auto_rand(copy, 1); });
  }
  void fill_randn(long& seed) const {
    generate_from_old_stream([&] { return randn(seed); });
  }
  void fill_randbi(long& seed, double chance) const {
    generate_from_old_stream([=]() mutable { return auto_rand(seed, 1) <= chance; });
  }

  /// These do not restart that stream afterwards.
  void fill_randu_ni(long seed) const {
    generate([&] { return auto_rand(seed, 1); });
  }
  void fill_randn_ni(long seed) const {
    generate([&] { return randn(seed); });
  }
  void fill_randbi_ni(long seed, double chance) const {
    generate([&] { return auto_rand(seed, 1) <= chance; });
  }

  /// Sets each element, last index fastest, to next().
  template <class Next>
  void generate(Next&& next) const {
    for (int i = indexmin(); i <= indexmax(); ++i) {
      if constexpr (R == 1) {
        (*this)(i) = static_cast<std::conditional_t<varies, double, T>>(next());
      } else {
        (*this)(i).generate(next);
      }
    }
  }

  // The same as << and >>. ADMB passes the streams by const reference.

  void write_on(const std::ostream& out) const { const_cast<std::ostream&>(out) << self(); }
  void read_from(const std::istream& in) const { const_cast<std::istream&>(in) >> self(); }
  uostream& write_on(const uostream& out) const { return const_cast<uostream&>(out) << self(); }
  uistream& read_from(const uistream& in) const { return const_cast<uistream&>(in) >> self(); }

  // For hand-written adjoint code; see adjoint_code.hpp.

  void save_dvar_vector_position() const;
  void save_dvar_matrix_position() const;
  void save_dvector_derivatives(const dvar_vector_position& position) const;
  void save_dmatrix_derivatives(const dvar_matrix_position& position) const;
  void save_dvector_derivatives_na(const dvar_vector_position& position) const;
  void save_dmatrix_derivatives_na(const dvar_matrix_position& position) const;
#define ADMB_SAVE(name) void save_##name() const;
  ADMB_SAVE(dvar_vector_value)
  ADMB_SAVE(dvar_matrix_value)
  ADMB_SAVE(dvector_value)
  ADMB_SAVE(dvector_position)
  ADMB_SAVE(dmatrix_value)
  ADMB_SAVE(dmatrix_position)
  ADMB_SAVE(ivector_value)
  ADMB_SAVE(ivector_position)
  ADMB_SAVE(imatrix_value)
  ADMB_SAVE(imatrix_position)
  ADMB_SAVE(lmatrix_value)
  ADMB_SAVE(lmatrix_position)
  ADMB_SAVE(d3_array_value)
  ADMB_SAVE(d3_array_position)
#undef ADMB_SAVE

  [[nodiscard]] Self& self() const { return static_cast<Self&>(const_cast<Array&>(*this)); }

 private:
  template <class, int>
  friend class Array;

  /// The first vector, matrix and so on within the array, for a `level` of 1, 2 and so on.
  template <int level>
  [[nodiscard]] const Storage& first_part_at() const {
    static_assert(level <= R, "the array has no such level");
    if constexpr (level < R) {
      if (size() > 0) return begin()->template first_part_at<level>();
    }
    return *this;
  }

  template <int level>
  void shift_level(int low) {
    if constexpr (level >= R) {
      renumber(low);
    } else {
      for (Stored& row : *this) row.template shift_level<level>(low);
    }
  }

  /// ADMB restarts its older stream after each array that it fills from it.
  template <class Next>
  void generate_from_old_stream(Next next) const {
    generate(next);
    reinitialize_auto_rand();
  }
};

}  // namespace admb

// Classes, not aliases, because models declare them ahead and compilers' messages should name them.
#define ADMB_DEFINE(name, T, R)           \
  class name : public admb::Array<T, R> { \
   public:                                \
    using Array::Array;                   \
    using Array::operator=;               \
  };
ADMB_CONTAINERS(ADMB_DEFINE)
#undef ADMB_DEFINE

using lvector = ivector;
using lmatrix = imatrix;
using ad_integer = admb::Value;
using index_type = admb::Value;

/// The values from which a dvar_vector starts a recording.
class independent_variables : public dvector {
 public:
  using dvector::dvector;
  using dvector::operator=;
};

template <class T, int R>
auto admb::Array<T, R>::operator()(const ivector& indices) const -> Self {
  Self chosen(indices.indexmin(), indices.indexmax());
  for (int i = indices.indexmin(); i <= indices.indexmax(); ++i) {
    if constexpr (R == 1) {
      chosen(i) = (*this)(indices(i));
    } else {
      chosen(i) = (*this)(indices(i))(indices);
    }
  }
  return chosen;
}

template <class T, int R>
void admb::Array<T, R>::fill_multinomial(Rng rng, const Array<double, 1>& weights) const {
  generate([&] { return pick_index(weights, randu(rng)); });
}

inline bool allocated(const admb::Storage& array) { return array.size() > 0; }

template <class T, int R>
int size_count(const admb::Array<T, R>& array) {
  return array.size_count();
}

/// A copy of the numbers that an array holds. No derivative passes through it.
template <class T, int R>
admb::ArrayOf<double, R> value(const admb::Array<T, R>& array) {
  admb::ArrayOf<double, R> numbers;
  numbers.allocate_like(admb::Kind::number, array);
  admb::assign(numbers, array);
  if (std::is_same_v<T, admb::Cell>) admb::has_read_value = true;
  return numbers;
}
