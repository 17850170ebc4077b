#pragma once

#include <optional>
#include <span>
#include <vector>

#include "admb/arrays/storage.hpp"

/// Ways through a container, for the library's own use.
namespace admb {

[[nodiscard]] constexpr std::size_t element_bytes(Kind kind) { return std::size_t{4} << static_cast<unsigned>(kind); }
static_assert(element_bytes(Kind::integer) == sizeof(int) && element_bytes(Kind::variable) == sizeof(Cell));

template <class T>
[[nodiscard]] std::span<T> run_of(const Storage& storage) {
  return {storage.run<T>(), static_cast<std::size_t>(storage.size())};
}
[[nodiscard]] inline std::span<Storage> rows_of(const Storage& storage) { return run_of<Storage>(storage); }
/// Empty if there is none.
[[nodiscard]] inline const Storage& first_row(const Storage& matrix) { return !matrix ? matrix : rows_of(matrix)[0]; }

/// Calls visit(vector) for each innermost row, last index fastest.
template <class Visit>
void for_each_vector(const Value& x, const Visit& visit) {
  if (x.rank() == 1) visit(x.storage());
  if (x.rank() <= 1) return;
  for (const Storage& row : rows_of(x.storage())) for_each_vector({row, x.kind(), x.rank() - 1}, visit);
}

/// Element number `offset` of a vector, whatever its kind.
[[nodiscard]] inline Cell element(const Storage& vector, Kind kind, std::size_t offset) {
  if (kind == Kind::variable) return vector.run<Cell>()[offset];
  return {kind == Kind::number ? vector.run<double>()[offset] : vector.run<int>()[offset], 0};
}

inline void set_element(const Storage& vector, Kind kind, std::size_t offset, Cell value) {
  if (kind == Kind::variable) vector.run<Cell>()[offset] = value;
  if (kind == Kind::number) vector.run<double>()[offset] = value.value;
  if (kind == Kind::integer) vector.run<int>()[offset] = static_cast<int>(value.value);
}

/// A single value, or a vector that is not of integers, as an operand for the tape.
[[nodiscard]] inline Operand operand_of(const Value& x) {
  if (x.rank() == 0) return x.cell();
  return x.kind() == Kind::variable ? Operand(x.storage().run<Cell>()) : Operand(x.storage().run<const double>());
}

struct RowLayout {
  bool is_ragged;     ///< The rows' ranges differ.
  bool is_scattered;  ///< They do not follow one another in memory.
};
[[nodiscard]] RowLayout layout_of(const Storage& matrix, Kind kind);

/// A container's elements, last index fastest, as an operand for the tape. They are copied only if they do not lie
/// in one run already, or are integers.
class Flat {
 public:
  explicit Flat(const Value& x) {
    if (x.rank() > 1 || (x.rank() == 1 && x.kind() == Kind::integer)) {
      flatten(x);
    } else {
      operand_ = operand_of(x);
      size_ = x.rank() == 0 ? 1 : x.storage().size();
    }
  }

  operator const Operand&() const { return operand_; }
  [[nodiscard]] int size() const { return size_; }
  /// Of a matrix.
  [[nodiscard]] bool is_ragged() const { return is_ragged_; }

 private:
  void flatten(const Value& x);

  Operand operand_;
  int size_ = 1;
  bool is_ragged_ = false;
  std::optional<Storage> copy_;
};

/// How many elements an array with these bounds, a low and a high one for each level, would have.
[[nodiscard]] double count_within(std::span<const Value> bounds);

}  // namespace admb
