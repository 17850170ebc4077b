#pragma once

#include <span>
#include <vector>

#include "admb/arrays/storage.hpp"

/// Ways through a container, for the library's own use.
namespace admb {

[[nodiscard]] constexpr std::size_t element_bytes(Kind kind) { return std::size_t{4} << static_cast<unsigned>(kind); }
static_assert(element_bytes(Kind::integer) == sizeof(int) && element_bytes(Kind::variable) == sizeof(Cell));

template <class T>
[[nodiscard]] std::span<T> run_of(const Storage& storage) { return {storage.run<T>(), static_cast<std::size_t>(storage.size())}; }
[[nodiscard]] inline std::span<Storage> rows_of(const Storage& storage) { return run_of<Storage>(storage); }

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

/// A container's elements, last index fastest, as an operand for the tape. They are copied only if they do not lie
/// in one run already, or are integers.
class Flat {
 public:
  explicit Flat(const Value& x) {
    if (x.rank() == 0) {
      operand_ = x.cell();
    } else if (x.rank() == 1 && x.kind() != Kind::integer) {
      refer_to(x.storage(), x.kind());
      size_ = x.storage().size();
    } else {
      flatten(x);
    }
  }

  operator const Operand&() const { return operand_; }
  [[nodiscard]] int size() const { return size_; }

 private:
  void refer_to(const Storage& start, Kind kind) {
    operand_ = kind == Kind::variable ? Operand(start.run<Cell>()) : Operand(start.run<const double>());
  }
  void flatten(const Value& x);

  Operand operand_;
  int size_ = 1;
  Storage copy_;
};

}  // namespace admb
