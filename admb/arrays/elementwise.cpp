#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "admb/arrays/walk.hpp"
#include "admb/base/error.hpp"
#include "admb/simd/threads.hpp"
#include "admb/tape/rules.hpp"

namespace admb {
namespace {

const char* name_of(Op op) {
  return op == Op::add ? "addition" : op == Op::subtract ? "subtraction" : "an element-by-element function";
}

/// Row number `offset` of an array; a single value stands for every row.
Value row_of(const Value& x, int offset) {
  return x.rank() == 0 ? x : Value(x.storage().run<Storage>()[offset], x.kind(), x.rank() - 1);
}

bool is_simple(const Value& x) { return x.rank() == 0 || (x.rank() == 1 && x.kind() != Kind::integer); }

template <Op op>
[[gnu::always_inline]] inline void map_numbers(const Value& a, const Value& b, std::span<double> to) {
  const auto fill = [to](auto left, auto right) {
    for (std::size_t i = 0; i < to.size(); ++i) to[i] = rules::Rule<op>::value(left(i), right(i));
  };
  const auto each = [](const Value& x) { return [run = x.storage().run<double>()](std::size_t i) { return run[i]; }; };
  const auto same = [](const Value& x) { return [number = x.cell().value](std::size_t /*i*/) { return number; }; };
  if (a.rank() == 0) return fill(same(a), each(b));
  if (b.rank() == 0) return fill(each(a), same(b));
  fill(each(a), each(b));
}

/// Arithmetic on a vector of ages takes less time than choosing vector instructions for it. Returns whether it was
/// that.
[[gnu::always_inline]] inline bool map_few_numbers(Op op, const Value& a, const Value& b, std::span<double> to) {
  constexpr std::size_t few = 16;
  if (to.size() > few || a.kind() != Kind::number || b.kind() != Kind::number) return false;
  switch (op) {
#define ADMB_CASE(name)              \
  case Op::name:                     \
    map_numbers<Op::name>(a, b, to); \
    return true;
    ADMB_CASE(add)
    ADMB_CASE(subtract)
    ADMB_CASE(multiply)
    ADMB_CASE(divide)
#undef ADMB_CASE
    default:
      return false;
  }
}

/// For vectors, none of them of integers: the commonest case by far.
[[gnu::always_inline]] inline void map_simple(Op op, const Value& a, const Value& b, Kind kind, const Storage& to) {
  if (a.rank() > 0 && b.rank() > 0) require_same_range(name_of(op), a.storage(), b.storage());
  if (kind == Kind::variable) return apply(op, operand_of(a), operand_of(b), to.size(), to.run<Cell>());
  if (map_few_numbers(op, a, b, run_of<double>(to))) return;
  apply(op, operand_of(a), operand_of(b), to.size(), to.run<double>());
}

/// Maps a tall matrix as one vector, and so as one entry, unless some rows differ or lie apart.
bool map_as_one_run(Op op, const Value& a, const Value& b, const Value& result) {
  constexpr int tall = 256;
  if (result.rank() != 2 || result.storage().size() < tall) return false;
  const Storage& first = rows_of(result.storage())[0];
  for (const Value* x : {&a, &b, &result}) {
    if (x->rank() == 0) continue;
    if (x->rank() != 2 || x->kind() == Kind::integer) return false;
    const RowLayout layout = layout_of(x->storage(), x->kind());
    if (layout.is_ragged || layout.is_scattered) return false;
    require_same_range(name_of(op), first, rows_of(x->storage())[0]);
  }
  const std::size_t count = std::size_t{1} * result.storage().size() * first.size();
  if (count >= INT_MAX) return false;
  const Operand left = operand_of(row_of(a, 0));
  const Operand right = operand_of(row_of(b, 0));
  if (result.kind() == Kind::variable) apply(op, left, right, static_cast<int>(count), first.run<Cell>());
  if (result.kind() == Kind::number) apply(op, left, right, static_cast<int>(count), first.run<double>());
  return true;
}

/// Whether b has all the rows of a, and more.
bool has_spare_rows(const Value& a, const Value& b) {
  if (a.rank() < 2 || b.rank() < 2 || !a.storage()) return false;
  return b.storage().size() > a.storage().size() && b.storage().indexmin() <= a.storage().indexmin() &&
         b.storage().indexmax() >= a.storage().indexmax();
}

/// Fills `result`, which has the operands' shape. As in ADMB, b may have rows to spare, unless a is updated in place.
void map_into(Op op, const Value& a, const Value& b, const Value& result) {
  const Storage& to = result.storage();
  if (is_simple(a) && is_simple(b) && is_simple(result)) return map_simple(op, a, b, result.kind(), to);
  if (has_spare_rows(a, b) && &a.storage() != &to) {
    Storage rows;
    rows.view(b.storage(), sizeof(Storage), to.indexmin(), to.indexmax());
    return map_into(op, a, {rows, b.kind(), b.rank()}, result);
  }
  if (a.rank() > 0 && b.rank() > 0) require_same_range(name_of(op), a.storage(), b.storage());
  if (map_as_one_run(op, a, b, result)) return;
  if (result.rank() > 1) {
    for (int i = 0; i < to.size(); ++i) map_into(op, row_of(a, i), row_of(b, i), row_of(result, i));
  } else if (result.kind() == Kind::variable) {
    apply(op, Flat(a), Flat(b), to.size(), to.run<Cell>());
  } else if (result.kind() == Kind::number) {
    apply(op, Flat(a), Flat(b), to.size(), to.run<double>());
  } else {
    Storage numbers;
    map(op, a, b, numbers);
    assign(result, {numbers, Kind::number, 1});
  }
}

void assign_vector(const Storage& to, Kind kind, const Value& from) {
  const std::size_t n = to.size();
  if (from.kind() == Kind::variable && kind != Kind::variable) {
    const Cell single = from.rank() == 0 ? from.cell() : Cell{};
    note_read(from.rank() == 0 ? &single : from.storage().run<Cell>(), from.rank() == 0 ? 1 : n);
  }
  if (from.rank() == 1 && from.kind() == kind) {
    if (n > 0) std::memmove(to.run<void>(), from.storage().run<void>(), n * element_bytes(kind));
  } else if (from.rank() == 1) {
    for (std::size_t i = 0; i < n; ++i) set_element(to, kind, i, element(from.storage(), from.kind(), i));
  } else if (kind == Kind::variable) {
    std::fill_n(to.run<Cell>(), n, from.cell());
  } else if (kind == Kind::number) {
    std::fill_n(to.run<double>(), n, from.cell().value);
  } else {
    std::fill_n(to.run<int>(), n, static_cast<int>(from.cell().value));
  }
}

[[gnu::noinline]] void assign_in_general(const Value& to, const Value& from) {
  const Storage& target = to.storage();
  if (from.rank() > 0 && !target) {
    // ADMB shares here for all but vectors of numbers and of variables, and models can tell.
    const bool shares = from.kind() == to.kind() && (to.rank() > 1 || to.kind() == Kind::integer);
    if (shares) return const_cast<Storage&>(target).shallow_copy(from.storage());
    const_cast<Storage&>(target).allocate_like(to.kind(), from);
  }
  if (from.rank() > 0) require_same_range("assignment", target, from.storage());
  if (to.rank() == 1) return assign_vector(target, to.kind(), from);
  for (int i = 0; i < target.size(); ++i) {
    const Value row = row_of(to, i);
    if (from.rank() > 0 && row.rank() == 1 && !row.storage())
      const_cast<Storage&>(row.storage()).allocate_like(row.kind(), row_of(from, i));
    assign(row, row_of(from, i));
  }
}

int checked_size(std::size_t count) {
  if (count >= INT_MAX)
    throw Error(fmt::format("one operation on {} elements is past the limit of {}", count, INT_MAX - 1));
  return static_cast<int>(count);
}

}  // namespace

RowLayout layout_of(const Storage& matrix, Kind kind) {
  const std::span<Storage> rows = rows_of(matrix);
  std::atomic<bool> is_ragged = false;
  std::atomic<bool> is_scattered = false;
  for_each_tile(rows.empty() ? 0 : rows.size() - 1,
                [&, bytes = element_bytes(kind)](std::size_t first, std::size_t last) {
                  std::ptrdiff_t differences = 0;
                  std::ptrdiff_t gaps = 0;
                  for (const Storage* row = rows.data() + first; row != rows.data() + last; ++row) {
                    differences |= (row[0].indexmin() ^ row[1].indexmin()) | (row[0].size() ^ row[1].size());
                    gaps |= row[1].run<char>() - (row[0].run<char>() + row[0].size() * bytes);
                  }
                  if (differences != 0) is_ragged = true;
                  if (gaps != 0) is_scattered = true;
                });
  return {is_ragged, is_scattered};
}

void Flat::flatten(const Value& x) {
  const RowLayout layout = x.rank() == 2 ? layout_of(x.storage(), x.kind()) : RowLayout{false, true};
  is_ragged_ = layout.is_ragged;
  if (!layout.is_scattered && x.kind() != Kind::integer && x.storage().size() > 0) {
    const Storage& first = rows_of(x.storage()).front();
    const Storage& last = rows_of(x.storage()).back();
    operand_ = operand_of({first, x.kind(), 1});
    size_ = checked_size((last.run<char>() - first.run<char>()) / element_bytes(x.kind()) + last.size());
    return;
  }
  const Kind kind = std::max(x.kind(), Kind::number);
  size_ = checked_size(element_count(x));
  copy_.emplace().allocate_vector(kind, 0, size_);
  int next = 0;
  for_each_vector(x, [&](const Storage& vector) {
    Storage part;
    part.view(*copy_, element_bytes(kind), next, next + vector.size() - 1);
    assign_vector(part, kind, {vector, x.kind(), 1});
    next += vector.size();
  });
  operand_ = operand_of({*copy_, kind, 1});
}

void assign(const Value& to, const Value& from) {
  const Storage& target = to.storage();
  const bool is_plain_copy = to.rank() == 1 && from.rank() == 1 && to.kind() == from.kind() && target.size() > 0 &&
                             target.size() == from.storage().size() && target.indexmin() == from.storage().indexmin();
  if (!is_plain_copy) return assign_in_general(to, from);
  std::memmove(target.run<void>(), from.storage().run<void>(), target.size() * element_bytes(to.kind()));
}

void map(Op op, const Value& a, const Value& b, Storage& result) {
  const Value& model = a.rank() > 0 ? a : b;
  const Kind kind = a.kind() == Kind::variable || b.kind() == Kind::variable ? Kind::variable : Kind::number;
  if (is_simple(a) && is_simple(b)) {
    result.allocate_vector(kind, model.storage().indexmin(), model.storage().size());
    return map_simple(op, a, b, kind, result);
  }
  result.allocate_like(kind, model);
  map_into(op, a, b, {result, kind, model.rank()});
}

void update(Op op, const Value& a, const Value& b) {
  if (b.rank() == 0 || !a.storage().shares_memory_with(b.storage(), a.rank())) return map_into(op, a, b, a);
  require_same_range(name_of(op), a.storage(), b.storage());
  const Storage& target = a.storage();
  if (a.rank() > 1) {
    for (int i = 0; i < target.size(); ++i) update(op, row_of(a, i), row_of(b, i));
    return;
  }
  const std::ptrdiff_t distance = std::abs(target.run<char>() - b.storage().run<char>()) / element_bytes(a.kind());
  if (distance == 0 || distance >= target.size()) return map_into(op, a, b, a);
  // Parts of one vector that overlap: each step sees what the earlier ones wrote, as in ADMB.
  for (int i = 0; i < target.size(); ++i) {
    Cell result{};
    apply(op, element(target, a.kind(), i), element(b.storage(), b.kind(), i), 1, &result);
    set_element(target, a.kind(), i, result);
  }
}

}  // namespace admb
