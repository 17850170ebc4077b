#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include "admb/arrays/variable.hpp"

/// The containers without their types. Everything that works the same for each element type and rank is written once,
/// for a Value; the typed classes of array.hpp are thin fronts, so that models compile quickly.
namespace admb {

enum class Kind : std::uint8_t { integer, number, variable };

template <class T>
constexpr Kind kind_of = std::is_same_v<T, int>      ? Kind::integer
                         : std::is_same_v<T, double> ? Kind::number
                                                     : Kind::variable;

/// Shared memory for elements or rows. It comes from a pool, and returns there when its last owner goes.
struct Block;
void add_owner(Block* block) noexcept;
void drop_owner(Block* block) noexcept;

class Value;

/// A range of indices on a run of elements, or of rows that are Storage themselves. Copies share the run.
class Storage {
 public:
  Storage() = default;
  Storage(const Storage& other) : first_(other.first_), low_(other.low_), size_(other.size_), block_(other.block_) {
    add_owner(block_);
  }
  Storage(Storage&& other) noexcept : first_(other.first_), low_(other.low_), size_(other.size_), block_(other.block_) {
    other.block_ = nullptr;
    other.first_ = nullptr;
    other.size_ = 0;
  }
  Storage& operator=(const Storage&) = delete;
  ~Storage() { drop_owner(block_); }

  [[nodiscard]] int indexmin() const { return low_; }
  [[nodiscard]] int indexmax() const { return low_ + size_ - 1; }
  [[nodiscard]] int size() const { return size_; }
  bool operator!() const { return size_ == 0; }

  void deallocate() { shallow_copy(Storage()); }
  void shallow_copy(const Storage& other);

  /// New elements, of value 0, for `count` bounds: low and high for each level from the outermost. A bound that is an
  /// array makes the result ragged. Levels without bounds stay unallocated, unless an array follows the
  /// bounds, which each of those parts then shares.
  void allocate_shape(Kind kind, int rank, const Value* bounds, int count);
  /// New elements in the shape of `model`, of no particular value.
  void allocate_like(Kind kind, const Value& model);
  void allocate_vector(Kind kind, int low, int size);
  /// Puts a rectangular array on numbers that last until the program ends, last index fastest, and returns their end.
  /// The lists have an element for each level.
  double* lay_over(double* numbers, int rank, const int* lows, const int* sizes);

  /// Makes this a view of elements or rows low..high of `whole`.
  void view(const Storage& whole, std::size_t element_bytes, int low, int high);
  /// Whether two arrays of this rank are parts of one array, or their first rows are.
  [[nodiscard]] bool shares_memory_with(const Storage& other, int rank) const;
  void renumber(int low) { low_ = low; }

  /// The position of index i in the run. Throws if it is out of range, unless the model was built with -f.
  [[nodiscard]] std::size_t offset(int i) const {
#ifdef ADMB_UNCHECKED
    return static_cast<std::ptrdiff_t>(i) - low_;
#else
    const unsigned offset = static_cast<unsigned>(i) - static_cast<unsigned>(low_);
    if (offset >= static_cast<unsigned>(size_)) out_of_range(i);
    return offset;
#endif
  }
  template <class T>
  [[nodiscard]] T* run() const {
    return static_cast<T*>(first_);
  }

 private:
  [[noreturn, gnu::cold]] void out_of_range(int i) const;
  void allocate_rows(int low, int size);
  template <class RowRange>
  void allocate_vectors(Kind kind, const RowRange& range_of);

  void* first_ = nullptr;
  int low_ = 1;
  int size_ = 0;
  Block* block_ = nullptr;
};

template <class T, int R>
class Array;

/// Plain numbers are taken by value, so that a class's constant needs no definition; a data_int and its kin by
/// reference.
template <class T>
constexpr bool is_plain_number = std::is_convertible_v<const T&, double> && !std::is_class_v<T>;
template <class T>
constexpr bool holds_a_number = std::is_convertible_v<const T&, double>&& std::is_class_v<T>;

/// Any number, variable or container, as an argument. It refers to a container, and must not outlive it.
class Value {
 public:
  template <class T, std::enable_if_t<is_plain_number<T>, int> = 0>
  Value(T number) : scalar_{static_cast<double>(number), 0} {}
  template <class T, std::enable_if_t<holds_a_number<T>, int> = 0>
  Value(const T& number) : scalar_{static_cast<double>(number), 0} {}
  Value(const prevariable& variable) : scalar_(variable.cell()), kind_(Kind::variable) {}
  template <class T, int R>
  Value(const Array<T, R>& array) : Value(array, kind_of<T>, R) {}
  Value(const Storage& storage, Kind kind, int rank) : storage_(&storage), rank_(rank), kind_(kind) {}

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] const Storage& storage() const { return *storage_; }
  /// Of a single value.
  [[nodiscard]] Cell cell() const { return scalar_; }
  /// The element or row with index i. A single value stands for each of its elements.
  [[nodiscard]] Value at(int i) const;

 private:
  union {
    Cell scalar_;
    const Storage* storage_;
  };
  int rank_ = 0;
  Kind kind_ = Kind::number;
};

/// A number or a variable, as an argument.
class Scalar : public dvariable {
 public:
  template <class T, std::enable_if_t<is_plain_number<T>, int> = 0>
  Scalar(T number) : dvariable(static_cast<double>(number)) {}
  template <class T, std::enable_if_t<holds_a_number<T>, int> = 0>
  Scalar(const T& number) : dvariable(static_cast<double>(number)) {}
  Scalar(const prevariable& variable) : dvariable(variable) {}
};

/// A number or a vector of numbers, as an argument.
class Numbers : public Value {
 public:
  template <class T, std::enable_if_t<is_plain_number<T>, int> = 0>
  Numbers(T number) : Value(number) {}
  template <class T, std::enable_if_t<holds_a_number<T>, int> = 0>
  Numbers(const T& number) : Value(number) {}
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  Numbers(const Array<T, 1>& vector) : Value(vector) {}
};

/// Copies `from` into `to`, element by element, where a single value fills it. Their shapes must agree, except that
/// an unallocated `to` takes on that of `from`. They may overlap.
void assign(const Value& to, const Value& from);

/// Makes `result` op(a, b), element by element. Either operand may be a single value; a unary operation ignores b.
void map(Op op, const Value& a, const Value& b, Storage& result);
/// a = op(a, b), in place. If they overlap it goes element by element, from the lowest index.
void update(Op op, const Value& a, const Value& b);

[[nodiscard]] std::size_t element_count(const Value& x);

/// Gives an array's name for a message, as "catch" or "catch(3)", or nothing. A model's declarations set this.
extern std::string (*name_of_array)(const Storage& array);

[[noreturn, gnu::cold]] void refuse_ranges(const char* operation, const Storage& a, const Storage& b);
/// Throws, naming `operation` and both ranges, unless two arrays have the same range of indices.
inline void require_same_range(const char* operation, const Storage& a, const Storage& b) {
  if (a.size() != b.size() || (a.indexmin() != b.indexmin() && a.size() != 0)) refuse_ranges(operation, a, b);
}

}  // namespace admb
