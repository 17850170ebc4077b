#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "admb/sparse/columns.hpp"

namespace admb {
namespace {

/// In a time series each column waits for the last. So the diagonal is held as its inverse, no root is waited for, and
/// what passes from one column to the next does so in a variable.
class ColumnFactor final : public TriangularFactor {
 public:
  ColumnFactor(const Adjacency& graph, std::span<const Position> pattern, const Elimination& elimination, Index count)
      : columns_(std::make_shared<const Columns>(graph, pattern, elimination, count)),
        costs_(costs_by_columns(std::span(elimination.heights).first(count))),
        values_(columns_->diagonal_start() + count + columns_->rest.size()) {
    if (count == graph.size()) return;
    const Adjacency of_rest(graph.size() - count, columns_->rest);
    rest_ = OwnedFactor(factor_by_panels(of_rest, columns_->rest, elimination.from(count)));
    const Costs more = rest_->costs();
    costs_ = {costs_.fill + more.fill, costs_.factorising + more.factorising, costs_.solving + more.solving};
  }

  [[nodiscard]] std::unique_ptr<TriangularFactor> copy() const override {
    return std::make_unique<ColumnFactor>(*this);
  }
  [[nodiscard]] std::span<const Index> places() const override { return columns_->places; }
  [[nodiscard]] Costs costs() const override { return costs_; }

  void factorise(const double* entries, std::span<const double> shift, double least_share,
                 std::span<double> pivots) override {
    const Columns& at = *columns_;
    double* const values = values_.data();
    double* const diagonal = values + at.diagonal_start();
    if (values_.size() > at.entry_places.size()) std::ranges::fill(values_, 0.0);
    for (const Index place : at.entry_places) values[place] = *entries++;
    for (Index j = 0; j < shift.size(); ++j) diagonal[j] += shift[j];
    for (Index j = 0; j < pivots.size(); ++j) pivots[j] = least_share * std::fabs(diagonal[j]);  // Floors, at first.

    const Index* pair = at.pair_places.data();
    for (Index j = 0; j < at.count; ++j) {
      const Index first = at.starts[j];
      const Index end = at.starts[j + 1];
      double square = diagonal[j];
      if (square > pivots[j] && square < HUGE_VAL) [[likely]] {
        pivots[j] = std::sqrt(square);
      } else {
        pivots[j] = 0;
        square = 1;
        std::fill(values + first, values + end, 0.0);
      }
      const double inverse = 1 / square;
      for (Index a = first; a < end; ++a) {
        const double share = values[a] * inverse;
        diagonal[at.rows[a]] -= share * values[a];
        for (Index b = first; b < a; ++b) values[*pair++] -= share * values[b];
      }
      const double inverse_pivot = pivots[j] > 0 ? pivots[j] * inverse : 1;
      diagonal[j] = inverse_pivot;
      for (Index a = first; a < end; ++a) values[a] *= inverse_pivot;
    }
    change_rest(pivots, [&](std::span<double> floors) {
      std::vector<double> found(floors.size());
      rest_->factorise(diagonal + at.count, {}, least_share, found);
      for (Index j = 0; j < floors.size(); ++j) floors[j] = found[j] * found[j] > floors[j] ? found[j] : 0;
    });
  }

  void solve_forward(std::span<double> y) const override {
    const Columns& at = *columns_;
    const double* const inverses = inverse_pivots();
    double from_last = 0;  // What the last column takes from this row.
    for (Index j = 0; j < at.count; ++j) {
      const double share = y[j] = (y[j] - from_last) * inverses[j];
      Index a = at.starts[j];
      from_last = leads_on(j) ? share * values_[a++] : 0;
      for (; a < at.starts[j + 1]; ++a) y[at.rows[a]] -= share * values_[a];
    }
    if (rest_) y[at.count] -= from_last;
    change_rest(y, [&](std::span<double> part) { rest_->solve_forward(part); });
  }

  void solve_backward(std::span<double> y) const override {
    const Columns& at = *columns_;
    const double* const inverses = inverse_pivots();
    change_rest(y, [&](std::span<double> part) { rest_->solve_backward(part); });
    double next = rest_ ? y[at.count] : 0;
    for (Index j = at.count; j-- > 0;) {
      const Index first = at.starts[j];
      double solved = 0;
      if (leads_on(j)) {
        solved = (y[j] - product(first + 1, at.starts[j + 1], y)) * inverses[j] - values_[first] * inverses[j] * next;
      } else {
        solved = (y[j] - product(first, at.starts[j + 1], y)) * inverses[j];
      }
      next = y[j] = solved;
    }
  }

  void solve_together(std::span<PanelRow> y) const override {
    const Columns& at = *columns_;
    const auto take = [](PanelRow& to, double factor, const PanelRow from) {
      for (std::size_t i = 0; i < to.size(); ++i) to[i] -= factor * from[i];
    };
    const auto divide = [&](Index j) {
      for (const double inverse = inverse_pivots()[j]; double& each : y[j]) each *= inverse;
    };
    for (Index j = 0; j < at.count; ++j) {
      divide(j);
      for (Index a = at.starts[j]; a < at.starts[j + 1]; ++a) take(y[at.rows[a]], values_[a], y[j]);
    }
    change_rest(y, [&](std::span<PanelRow> part) { rest_->solve_together(part); });
    for (Index j = at.count; j-- > 0;) {
      for (Index a = at.starts[j]; a < at.starts[j + 1]; ++a) take(y[j], values_[a], y[at.rows[a]]);
      divide(j);
    }
  }

  void multiply_transposed(std::span<double> y) const override {
    const Columns& at = *columns_;
    for (Index j = 0; j < at.count; ++j) y[j] = y[j] / inverse_pivots()[j] + product(at.starts[j], at.starts[j + 1], y);
    change_rest(y, [&](std::span<double> part) { rest_->multiply_transposed(part); });
  }

  void clear_seeds() override {
    has_seeds_ = false;
    if (rest_) rest_->clear_seeds();
  }

  void add_seeds(std::span<const double> left, std::span<const double> right) override {
    const Columns& at = *columns_;
    if (!std::exchange(has_seeds_, true)) adjoints_.assign(values_.size(), 0.0);
    for (Index j = 0; j < at.count; ++j) {
      adjoints_[at.diagonal_start() + j] += left[j] * right[j];
      for (Index a = at.starts[j]; a < at.starts[j + 1]; ++a) adjoints_[a] += left[at.rows[a]] * right[j];
    }
    if (rest_) rest_->add_seeds(rest_of(left), rest_of(right));
  }

  void pass_back(std::span<const double> diagonal_seeds) override {
    const Columns& at = *columns_;
    if (!std::exchange(has_seeds_, false)) adjoints_.assign(values_.size(), 0.0);
    double* const adjoints = adjoints_.data();
    double* const diagonal = adjoints + at.diagonal_start();
    const double* const values = values_.data();
    const double* const inverses = inverse_pivots();
    if (rest_) {
      rest_->pass_back(rest_of(diagonal_seeds));
      rest_->read_adjoints(diagonal + at.count);
    }
    const Index* pair = at.pair_places.data() + at.pair_places.size();
    for (Index j = at.count; j-- > 0;) {
      const Index first = at.starts[j];
      double on_diagonal = diagonal[j] + diagonal_seeds[j];
      for (Index a = at.starts[j + 1]; a-- > first;) {
        double left = adjoints[a] - diagonal[at.rows[a]] * values[a];
        for (Index b = a; b-- > first;) {
          const double later = adjoints[*--pair];
          left -= later * values[b];
          adjoints[b] -= later * values[a];
        }
        adjoints[a] = left * inverses[j];
        on_diagonal -= adjoints[a] * values[a];
      }
      diagonal[j] = on_diagonal * inverses[j];
    }
  }

  void read_adjoints(double* by_entry) const override {
    for (const Index place : columns_->entry_places) *by_entry++ = adjoints_[place];
  }

  [[nodiscard]] std::optional<double> adjoint(Position position) const override {
    if (const Index count = columns_->count; position.column >= count) {
      const std::span<const Index> in_rest = rest_->places();
      const auto [low, high] = std::minmax(in_rest[position.row - count], in_rest[position.column - count]);
      return rest_->adjoint({high, low});
    }
    const Index place = columns_->find(position);
    return place == no_index ? std::nullopt : std::optional(adjoints_[place]);
  }

 private:
  [[nodiscard]] const double* inverse_pivots() const { return values_.data() + columns_->diagonal_start(); }

  /// Whether a column has the next row.
  [[nodiscard]] bool leads_on(Index column) const {
    const Columns& at = *columns_;
    return at.starts[column] < at.starts[column + 1] && at.rows[at.starts[column]] == column + 1;
  }

  /// Of some entries with their rows of y.
  [[nodiscard]] double product(Index first, Index end, std::span<const double> y) const {
    double total = 0;
    for (Index a = end; a-- > first;) total += values_[a] * y[columns_->rows[a]];
    return total;
  }

  /// The part of a vector that is the rest's, in its own order.
  template <class Row>
  [[nodiscard]] std::vector<Row> rest_of(std::span<const Row> y) const {
    std::vector<Row> part(y.size() - columns_->count);
    for (Index row = columns_->count; const Index place : rest_->places()) part[place] = y[row++];
    return part;
  }

  template <class Row, class Change>
  void change_rest(std::span<Row> y, const Change& change) const {
    if (!rest_) return;
    std::vector<Row> part = rest_of<Row>(y);
    change(part);
    for (Index row = columns_->count; const Index place : rest_->places()) y[row++] = part[place];
  }

  std::shared_ptr<const Columns> columns_;
  Costs costs_;
  std::vector<double> values_, adjoints_;
  bool has_seeds_ = false;
  OwnedFactor rest_;
};

}  // namespace

std::unique_ptr<TriangularFactor> factor_by_columns(const Adjacency& graph, std::span<const Position> pattern,
                                                    const Elimination& elimination, Index count) {
  return std::make_unique<ColumnFactor>(graph, pattern, elimination, count);
}

TriangularFactor::Costs costs_by_columns(std::span<const Index> heights) {
  constexpr double time_a_column = 6, time_a_multiplication = 0.7;
  const std::size_t fill = std::reduce(heights.begin(), heights.end(), heights.size());
  const double of_columns = time_a_column * static_cast<double>(heights.size());
  return {fill, of_columns + time_a_multiplication * work_of(heights),
          of_columns + 2 * time_a_multiplication * static_cast<double>(fill)};
}

}  // namespace admb
