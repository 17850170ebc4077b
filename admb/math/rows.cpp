#include "admb/math/rows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <climits>
#include <cmath>
#include <numeric>

#include "admb/arrays/walk.hpp"
#include "admb/base/error.hpp"
#include "admb/device/dispatch.hpp"
#include "admb/math/matrices.hpp"
#include "admb/tape/row_operations.hpp"

namespace admb {
namespace {

using Operation = RowOperation::Kind;

struct Facts {
  const char* name;
  Operation kind;
  bool takes_vector_as_row;  ///< And not as a column.
};

/// By RowFunction.
constexpr std::array facts{Facts{"group_sum", Operation::sum},
                           Facts{"group_mean", Operation::mean},
                           Facts{"group_min", Operation::min},
                           Facts{"group_max", Operation::max},
                           Facts{"group_median", Operation::median},
                           Facts{"select_rows", Operation::select_rows},
                           Facts{"select_columns", Operation::select_columns, true},
                           Facts{"splice_rows", Operation::select_rows},
                           Facts{"ensure_nonzero", Operation::ensure_nonzero},
                           Facts{"normalize_rows", Operation::normalize, true},
                           Facts{"normalize_rows", Operation::normalize_with_log, true},
                           Facts{"lstm_cell", Operation::lstm, true}};

/// Checks a model's arguments, and turns them into an operation, whose lists it owns.
class Call {
 public:
  Call(RowFunction function, const Value& m, const Value& argument) : argument_(argument) {
    const auto [name, kind, as_row] = facts.at(static_cast<std::size_t>(function));
    const Storage& columns = m.rank() == 2 ? first_row(m.storage()) : m.storage();
    operation = {name, kind, static_cast<std::size_t>(m.rank() == 2 || !as_row ? m.storage().size() : 1),
                 static_cast<std::size_t>(m.rank() == 2 || as_row ? columns.size() : 1)};
    if (operation.is_grouped()) argument.rank() == 0 ? take_block() : take_groups();
    if (function == RowFunction::select_rows) take_indices("rows", m.storage());
    if (function == RowFunction::select_columns) take_indices("columns", columns);
    if (function == RowFunction::splice_rows) take_offsets();
    if (kind >= Operation::ensure_nonzero) kind == Operation::lstm ? check_peepholes() : take_number();
    operation.picks = picks_;
    operation.starts = starts_;
    const bool splices = function == RowFunction::splice_rows;
    height = splices ? operation.rows : operation.result_rows();
    width = operation.result_columns() * (splices ? list_size() : 1);
    require_room(height, width);
  }

  RowOperation operation;
  std::size_t height, width;  ///< Of the result.

 private:
  template <class... Values>
  [[noreturn]] void refuse(fmt::format_string<Values...> format, Values&&... values) const {
    throw Error(fmt::format("{}: {}", operation.name, fmt::format(format, std::forward<Values>(values)...)));
  }

  void require_room(std::size_t rows, std::size_t columns) const {
    if (static_cast<double>(rows) * static_cast<double>(std::max<std::size_t>(columns, 1)) >= INT_MAX)
      refuse("a result of {} rows and {} columns is past the limit of {} elements", rows, columns, INT_MAX - 1);
  }

  [[nodiscard]] std::size_t list_size() const { return argument_.rank() == 0 ? 1 : argument_.storage().size(); }

  /// Element k of the list, which must be a whole number from low to high. `rule` says so in the caller's terms.
  template <class Rule>
  [[nodiscard]] std::int64_t listed(const char* list, std::size_t k, double low, double high, const Rule& rule) const {
    const double x =
        (argument_.rank() == 0 ? argument_.cell() : element(argument_.storage(), argument_.kind(), k)).value;
    const bool is_within = x >= low && x <= high;
    if (is_within && x == static_cast<int>(x)) return static_cast<int>(x);
    const std::string subscript =
        argument_.rank() == 0 ? "" : fmt::format("({})", argument_.storage().indexmin() + static_cast<int>(k));
    refuse("{}{} is {}, but {}", list, subscript, x, is_within ? "it must be a whole number" : std::string(rule()));
  }

  void take_block() {
    operation.block = listed("the size of a block", 0, 1, INT_MAX, [] { return "it must be from 1 to 2147483647"; });
  }

  void take_groups() {
    if (list_size() != operation.rows)
      refuse("there are {} rows, but {} group numbers; give one for each row", operation.rows, list_size());
    std::vector<std::uint32_t> groups(operation.rows);
    for (std::size_t i = 0; i < groups.size(); ++i)
      groups[i] = listed("group", i, 1, INT_MAX, [] { return "groups are numbered from 1 to at most 2147483647"; }) - 1;
    const std::size_t count = groups.empty() ? 0 : std::ranges::max(groups) + 1;
    const bool may_be_empty = operation.kind == Operation::sum;
    if (may_be_empty) require_room(count, operation.columns);
    // With more groups than rows, one of the first rows + 1 is empty.
    starts_.resize(1 + (may_be_empty ? count : std::min(count, operation.rows + 1)));
    for (const std::uint32_t g : groups) {
      if (g + 1 < starts_.size()) ++starts_[g + 1];
    }
    if (const auto empty = std::find(starts_.begin() + 1, starts_.end(), 0); !may_be_empty && empty != starts_.end())
      refuse("group {} of 1..{} has no rows; number the groups without gaps", empty - starts_.begin(), count);
    // Each start is kept one place on, where it grows into the next while the group is filled.
    std::exclusive_scan(starts_.begin(), starts_.end(), starts_.begin(), 0U);
    picks_.resize(groups.size());
    for (std::uint32_t i = 0; i < groups.size(); ++i) picks_[starts_[groups[i] + 1]++] = i;
  }

  void take_indices(const char* what, const Storage& range) {
    const auto rule = [&] {
      return !range ? fmt::format("there are no {}", what)
                    : fmt::format("the {} are {}..{}", what, range.indexmin(), range.indexmax());
    };
    picks_.resize(list_size());
    for (std::size_t k = 0; k < picks_.size(); ++k)
      picks_[k] = listed("index", k, range.indexmin(), range.indexmax(), rule) - range.indexmin();
  }

  /// Rows side by side lie in memory as they would one below another, so a splice is a selection.
  void take_offsets() {
    const std::size_t count = list_size();
    require_room(operation.rows, count * std::max<std::size_t>(operation.columns, 1));
    picks_.resize(operation.rows * count);
    const auto rows = static_cast<std::int64_t>(operation.rows);
    for (std::size_t k = 0; k < count; ++k) {
      const std::int64_t offset = listed("offsets", k, INT_MIN, INT_MAX, [] { return "it must fit an integer"; });
      for (std::int64_t i = 0; i < rows; ++i) picks_[i * count + k] = std::clamp<std::int64_t>(i + offset, 0, rows - 1);
    }
  }

  void take_number() {
    operation.number = argument_.cell().value;
    if (!std::isfinite(operation.number) || operation.number < 0) {
      refuse("the {} is {}, but it must be finite and not negative",
             operation.kind == Operation::ensure_nonzero ? "least size" : "root mean square", operation.number);
    }
    if (operation.kind == Operation::normalize_with_log && operation.rows > 0 && operation.columns == 0)
      refuse("a row with no elements has no root mean square to take the log of");
  }

  void check_peepholes() const {
    require_rectangle(operation.name, argument_.storage());
    const std::size_t units = first_row(argument_.storage()).size();
    if (list_size() != 3) refuse("w has {} rows, but it needs 3: w1, w2 and w3", list_size());
    if (operation.rows > 0 && operation.columns != 5 * units) {
      refuse("a row of m has {} elements, but it needs {}: the five blocks a, b, g, d and c0, each as wide as w",
             operation.columns, 5 * units);
    }
  }

  const Value& argument_;
  std::vector<std::uint32_t> picks_, starts_;
};

}  // namespace

void apply_to_rows(RowFunction function, const Value& m, const Value& argument, int rank, Storage& result) {
  const Call call(function, m, argument);
  const Flat elements(m);
  if (elements.is_ragged()) require_rectangle(call.operation.name, m.storage());
  const Flat peepholes(function == RowFunction::lstm_cell ? argument : Value(0));
  const Kind kind = std::max({m.kind(), argument.kind(), Kind::number});
  const std::array<Value, 4> bounds{1, rank == 2 ? call.height : call.height * call.width, 1, call.width};
  result.allocate_shape(kind, rank, bounds.data(), 2 * rank);
  if (call.height * call.width == 0) return;
  const Storage& start = rank == 2 ? rows_of(result)[0] : result;
  const Operand& first = elements;
  const Operand& second = peepholes;
  if (kind == Kind::variable) return apply(call.operation, first, second, start.run<Cell>());
  dispatch::compute(call.operation, first.numbers, second.numbers, false, start.run<double>());
}

}  // namespace admb
