#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "admb/sparse/triangular_factor.hpp"

namespace admb {
namespace {

/// Where L has its entries. The diagonal ones come first, each at its own number, and then the rest by columns.
struct Columns {
  Columns(const Adjacency& graph, std::span<const Position> pattern, const Elimination& elimination)
      : size(graph.size()), places(places_in(elimination.order)), costs(costs_by_columns(elimination)), starts{size} {
    for (const Index height : elimination.heights) starts.push_back(starts.back() + height);
    rows.resize(starts.back());
    std::vector<Index> ends = starts;
    for (Index row = 0; row < size; ++row) {
      for (const Index neighbour : graph.of(elimination.order[row])) {
        for (Index column = places[neighbour]; column < row; column = elimination.parents[column]) {
          if (ends[column] > starts[column] && rows[ends[column] - 1] == row) break;
          rows[ends[column]++] = row;
        }
      }
    }
    entry_places.reserve(pattern.size());
    for (const auto [row, column] : pattern) {
      const auto [low, high] = std::minmax(places[row], places[column]);
      entry_places.push_back(find({high, low}));
    }
    for (Index column = 0; column < size; ++column) {
      for (Index a = starts[column]; a < starts[column + 1]; ++a) {
        for (Index b = starts[column]; b < a; ++b) pair_places.push_back(find({rows[a], rows[b]}));
      }
    }
  }

  /// no_index if L has no such entry.
  [[nodiscard]] Index find(Position position) const {
    if (position.row == position.column) return position.row;
    const Index* end = rows.data() + starts[position.column + 1];
    const Index* found = std::lower_bound(rows.data() + starts[position.column], end, position.row);
    return found != end && *found == position.row ? static_cast<Index>(found - rows.data()) : no_index;
  }

  Index size;
  std::vector<Index> places;
  TriangularFactor::Costs costs;
  std::vector<Index> starts, rows, entry_places;
  /// For each column, each of its rows and each of its rows before that: where L has the entry of those two.
  std::vector<Index> pair_places;
};

/// The diagonal is held as its inverse, and no root or division waits for another, since in a time series each column
/// waits for the last.
class ColumnFactor final : public TriangularFactor {
 public:
  explicit ColumnFactor(std::shared_ptr<const Columns> columns)
      : columns_(std::move(columns)), values_(columns_->rows.size()) {}

  [[nodiscard]] std::unique_ptr<TriangularFactor> copy() const override {
    return std::make_unique<ColumnFactor>(*this);
  }
  [[nodiscard]] std::span<const Index> places() const override { return columns_->places; }
  [[nodiscard]] Costs costs() const override { return columns_->costs; }

  void factorise(const double* entries, std::span<const double> shift, double least_share,
                 std::span<double> pivots) override {
    const Columns& at = *columns_;
    double* const values = values_.data();
    if (values_.size() > at.entry_places.size()) std::ranges::fill(values_, 0.0);
    for (const Index place : at.entry_places) values[place] = *entries++;
    for (Index j = 0; j < shift.size(); ++j) values[j] += shift[j];
    std::copy_n(values, at.size, pivots.data());

    const Index* pair = at.pair_places.data();
    for (Index j = 0; j < at.size; ++j) {
      const Index first = at.starts[j];
      const Index end = at.starts[j + 1];
      double square = values[j];
      if (square > least_share * std::fabs(pivots[j]) && square < HUGE_VAL) [[likely]] {
        pivots[j] = std::sqrt(square);
      } else {
        pivots[j] = 0;
        square = 1;
        std::fill(values + first, values + end, 0.0);
      }
      const double inverse = 1 / square;
      for (Index a = first; a < end; ++a) {
        const double share = values[a] * inverse;
        values[at.rows[a]] -= share * values[a];
        for (Index b = first; b < a; ++b) values[*pair++] -= share * values[b];
      }
      const double inverse_pivot = pivots[j] > 0 ? pivots[j] * inverse : 1;
      values[j] = inverse_pivot;
      for (Index a = first; a < end; ++a) values[a] *= inverse_pivot;
    }
  }

  void solve_forward(std::span<double> y) const override {
    const Columns& at = *columns_;
    for (Index j = 0; j < at.size; ++j) {
      const double share = y[j] *= values_[j];
      for (Index a = at.starts[j]; a < at.starts[j + 1]; ++a) y[at.rows[a]] -= share * values_[a];
    }
  }

  void solve_backward(std::span<double> y) const override {
    for (Index j = columns_->size; j-- > 0;) y[j] = (y[j] - product_below(j, y)) * values_[j];
  }

  void multiply_transposed(std::span<double> y) const override {
    for (Index j = 0; j < columns_->size; ++j) y[j] = y[j] / values_[j] + product_below(j, y);
  }

  void clear_seeds() override { has_seeds_ = false; }

  void add_seeds(std::span<const double> left, std::span<const double> right) override {
    const Columns& at = *columns_;
    if (!std::exchange(has_seeds_, true)) adjoints_.assign(values_.size(), 0.0);
    for (Index j = 0; j < at.size; ++j) {
      adjoints_[j] += left[j] * right[j];
      for (Index a = at.starts[j]; a < at.starts[j + 1]; ++a) adjoints_[a] += left[at.rows[a]] * right[j];
    }
  }

  void pass_back(std::span<const double> diagonal_seeds) override {
    const Columns& at = *columns_;
    if (!std::exchange(has_seeds_, false)) adjoints_.assign(values_.size(), 0.0);
    double* const adjoints = adjoints_.data();
    const double* const values = values_.data();
    const Index* pair = at.pair_places.data() + at.pair_places.size();
    for (Index j = at.size; j-- > 0;) {
      const Index first = at.starts[j];
      double on_diagonal = adjoints[j] + diagonal_seeds[j];
      for (Index a = at.starts[j + 1]; a-- > first;) {
        double rest = adjoints[a] - adjoints[at.rows[a]] * values[a];
        for (Index b = a; b-- > first;) {
          const double later = adjoints[*--pair];
          rest -= later * values[b];
          adjoints[b] -= later * values[a];
        }
        adjoints[a] = rest * values[j];
        on_diagonal -= adjoints[a] * values[a];
      }
      adjoints[j] = on_diagonal * values[j];
    }
  }

  void read_adjoints(double* by_entry) const override {
    for (const Index place : columns_->entry_places) *by_entry++ = adjoints_[place];
  }

  [[nodiscard]] std::optional<double> adjoint(Position position) const override {
    const Index place = columns_->find(position);
    return place == no_index ? std::nullopt : std::optional(adjoints_[place]);
  }

 private:
  [[nodiscard]] double product_below(Index column, std::span<const double> y) const {
    double total = 0;
    for (Index a = columns_->starts[column + 1]; a-- > columns_->starts[column];)
      total += values_[a] * y[columns_->rows[a]];
    return total;
  }

  std::shared_ptr<const Columns> columns_;
  std::vector<double> values_, adjoints_;
  bool has_seeds_ = false;
};

}  // namespace

std::unique_ptr<TriangularFactor> factor_by_columns(const Adjacency& graph, std::span<const Position> pattern,
                                                    const Elimination& elimination) {
  return std::make_unique<ColumnFactor>(std::make_shared<const Columns>(graph, pattern, elimination));
}

TriangularFactor::Costs costs_by_columns(const Elimination& elimination) {
  constexpr double time_a_column = 8, time_a_multiplication = 0.7;
  const std::size_t size = elimination.order.size();
  const std::size_t fill = std::reduce(elimination.heights.begin(), elimination.heights.end(), size);
  const double of_columns = time_a_column * static_cast<double>(size);
  return {fill, of_columns + time_a_multiplication * elimination.work,
          of_columns + 2 * time_a_multiplication * static_cast<double>(fill)};
}

}  // namespace admb
