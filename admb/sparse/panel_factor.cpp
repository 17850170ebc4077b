// Each pass writes only to the panel in hand, and reads the others in a fixed order. So threads need no locks, and no
// result depends on their number.
#include <algorithm>
#include <boost/align/aligned_allocator.hpp>
#include <cmath>
#include <utility>

#include "admb/simd/lanes.hpp"
#include "admb/sparse/panels.hpp"

namespace admb {
namespace {

using PanelNumbers = std::vector<double, boost::alignment::aligned_allocator<double, alignof(PanelSquare)>>;
using PanelRow = std::array<double, widest_panel>;
using simd::Lanes;

/// products[i] = (row i) . x
template <Index stride>
void multiply_rows(const double* rows, Index count, const PanelRow& x, double* products) {
  for (Index i = 0; i < count; ++i, rows += stride) {
    Lanes sum = Lanes::load(rows) * Lanes::load(x.data());
#pragma GCC unroll 3
    for (Index c = Lanes::count; c < stride; c += Lanes::count) sum += Lanes::load(rows + c) * Lanes::load(&x[c]);
    products[i] = sum.sum();
  }
}

/// The sum of y[numbers[i]] * (row i), from the last row up.
template <Index stride>
PanelRow combine_rows(const double* rows, std::span<const Index> numbers, const double* y) {
  std::array<Lanes, stride / Lanes::count> sums;
  sums.fill(0.0);
  for (std::size_t i = numbers.size(); i-- > 0;) {
#pragma GCC unroll 4
    for (std::size_t v = 0; v < sums.size(); ++v)
      sums[v] += y[numbers[i]] * Lanes::load(rows + i * stride + v * Lanes::count);
  }
  PanelRow total{};
  std::memcpy(total.data(), sums.data(), sizeof sums);
  return total;
}

class PanelFactor final : public TriangularFactor {
 public:
  explicit PanelFactor(std::shared_ptr<const Panels> panels) : panels_(std::move(panels)) {}

  [[nodiscard]] std::unique_ptr<TriangularFactor> copy() const override { return std::make_unique<PanelFactor>(*this); }
  [[nodiscard]] std::span<const Index> places() const override { return panels_->places; }
  [[nodiscard]] Costs costs() const override { return panels_->costs; }

  void factorise(const double* entries, std::span<const double> shift, double least_share,
                 std::span<double> pivots) override {
    const Panels& at = *panels_;
    values_.resize(at.costs.fill);
    at.for_each(Panels::Direction::forward, at.costs.factorising, [&](Index number, const PanelProgress& progress) {
      const Panel& panel = at.list[number];
      double* const own = &values_[panel.start];
      std::fill_n(own, std::size_t{panel.height} * panel.stride(), 0.0);
      for (Index k = at.entry_starts[number]; k < at.entry_starts[number + 1]; ++k)
        values_[at.entries[k].place] = entries[at.entries[k].number];
      PanelRow floors{};
      for (std::size_t c = 0; c < panel.width; ++c) {
        double& diagonal = own[c * panel.stride() + c];
        if (!shift.empty()) diagonal += shift[panel.first_column + c];
        floors[c] = least_share * std::fabs(diagonal);
      }
      for (const PanelLink& link : at.links_to(number)) {
        progress.wait_for(link.source);
        update(link);
      }
      finish(panel, floors, &pivots[panel.first_column]);
    });
  }

  void solve_forward(std::span<double> y) const override {
    const Panels& at = *panels_;
    // Each panel leaves here what its rows take from y, for the panels of those rows to collect.
    const auto owed = std::make_unique_for_overwrite<double[]>(at.costs.fill / half_panel);  // NOLINT(*-c-arrays)
    const auto owed_by = [&](const Panel& panel) { return &owed[panel.start / half_panel]; };
    at.for_each(Panels::Direction::forward, at.costs.solving / 2, [&](Index number, const PanelProgress& progress) {
      const Panel& panel = at.list[number];
      for (const PanelLink& link : at.links_to(number)) {
        progress.wait_for(link.source);
        const Panel& source = at.list[link.source];
        for (Index i = link.first; i < link.first + link.count; ++i)
          y[at.rows[source.row_start + i]] -= owed_by(source)[i];
      }
      const std::span<double> own = y.subspan(panel.first_column, panel.width);
      double* const products = owed_by(panel) + panel.width;
      const Index below = panel.height - panel.width;
      if (std::ranges::all_of(own, [](double each) { return each == 0; })) {
        std::fill_n(products, below, 0.0);
        return;
      }
      PanelRow x{};
      for (Index c = 0; c < panel.width; ++c) {
        const double* row = row_of(panel, c);
        double rest = own[c];
        for (Index j = 0; j < c; ++j) rest -= row[j] * x[j];
        own[c] = x[c] = rest * (1 / row[c]);
      }
      simd::with_best_instructions([&] {
        if (panel.stride() == half_panel)
          return multiply_rows<half_panel>(row_of(panel, panel.width), below, x, products);
        multiply_rows<widest_panel>(row_of(panel, panel.width), below, x, products);
      });
    });
  }

  void solve_backward(std::span<double> y) const override {
    const Panels& at = *panels_;
    at.for_each(Panels::Direction::backward, at.costs.solving / 2, [&](Index number, const PanelProgress& progress) {
      const Panel& panel = at.list[number];
      if (!at.links_from(number).empty()) progress.wait_for(at.links_from(number).front().target);
      PanelRow known = combined(panel, panel.width, y);
      for (Index c = panel.width; c-- > 0;) {
        const double* row = row_of(panel, c);
        const double solved = y[panel.first_column + c] = (y[panel.first_column + c] - known[c]) * (1 / row[c]);
        for (Index j = c; j-- > 0;) known[j] += solved * row[j];
      }
    });
  }

  void multiply_transposed(std::span<double> y) const override {
    for (const Panel& panel : panels_->list)
      std::copy_n(combined(panel, 0, y).data(), panel.width, &y[panel.first_column]);
  }

  void clear_seeds() override { has_seeds_ = false; }

  void add_seeds(std::span<const double> left, std::span<const double> right) override {
    if (!std::exchange(has_seeds_, true)) adjoints_.assign(values_.size(), 0.0);
    for (const Panel& panel : panels_->list) {
      double* seeds = &adjoints_[panel.start];
      for (const Index row : panels_->rows_of(panel)) {
        for (Index c = 0; c < panel.width; ++c) seeds[c] += left[row] * right[panel.first_column + c];
        seeds += panel.stride();
      }
    }
  }

  void pass_back(std::span<const double> diagonal_seeds) override {
    const Panels& at = *panels_;
    const bool has_seeds = std::exchange(has_seeds_, false);
    adjoints_.resize(values_.size());
    at.for_each(Panels::Direction::backward, 2 * at.costs.factorising,
                [&](Index number, const PanelProgress& progress) {
                  const Panel& panel = at.list[number];
                  double* const own = &adjoints_[panel.start];
                  if (!has_seeds) std::fill_n(own, std::size_t{panel.height} * panel.stride(), 0.0);
                  for (std::size_t c = 0; c < panel.width; ++c)
                    own[c * panel.stride() + c] += diagonal_seeds[panel.first_column + c];
                  const std::span<const PanelLink> links = at.links_from(number);
                  for (auto link = links.rbegin(); link != links.rend(); ++link) {
                    progress.wait_for(link->target);
                    pull_back(*link);
                  }
                  pass_back_below_square(panel);
                  pass_back_in_square(panel);
                });
  }

  void read_adjoints(double* by_entry) const override {
    for (const Panels::Entry entry : panels_->entries) by_entry[entry.number] = adjoints_[entry.place];
  }

  [[nodiscard]] std::optional<double> adjoint(Position position) const override {
    const Index place = panels_->find(position);
    return place == no_index ? std::nullopt : std::optional(adjoints_[place]);
  }

 private:
  [[nodiscard]] static std::size_t start_of_row(const Panel& panel, Index row) {
    return panel.start + std::size_t{row} * panel.stride();
  }
  [[nodiscard]] const double* row_of(const Panel& panel, Index row) const {
    return values_.data() + start_of_row(panel, row);
  }
  [[nodiscard]] Offsets evenly(Index stride) const { return {panels_->counting.data(), 0, stride}; }
  /// Of the source's rows in the target, from one of the link's on.
  [[nodiscard]] Offsets in_target(const PanelLink& link, Index from, Index stride) const {
    return {panels_->relative_rows.data() + link.relative_start + from, panels_->list[link.target].skipped, stride};
  }

  /// The product of y with a panel's rows from one on.
  [[nodiscard]] PanelRow combined(const Panel& panel, Index from, std::span<const double> y) const {
    const std::span<const Index> numbers = panels_->rows_of(panel).subspan(from);
    return simd::with_best_instructions([&] {
      if (panel.stride() == half_panel) return combine_rows<half_panel>(row_of(panel, from), numbers, y.data());
      return combine_rows<widest_panel>(row_of(panel, from), numbers, y.data());
    });
  }

  /// Takes from the target the product of the source's rows with those of them that are the target's columns.
  void update(const PanelLink& link) {
    const Panel& source = panels_->list[link.source];
    const Panel& target = panels_->list[link.target];
    const std::size_t stride = target.stride();
    const Offsets columns = in_target(link, 0, 1);
    PanelSquare transposed;
    if (link.count < stride) std::fill_n(transposed.data(), source.width * stride, 0.0);
    for (Index i = 0; i < link.count; ++i) {
      const double* from = row_of(source, link.first + i);
      double* to = &transposed[columns[i]];
#pragma GCC unroll 4
      for (std::size_t k = 0; k < source.width; ++k) to[k * stride] = from[k];
    }
    const Index low = columns[0] < half_panel ? 0 : half_panel;
    const Index high = columns[link.count - 1] < half_panel ? half_panel : widest_panel;
    subtract({.results = &values_[target.start + low],
              .result_rows = in_target(link, 0, target.stride()),
              .factors = row_of(source, link.first),
              .factor_rows = evenly(source.stride()),
              .factor_terms = evenly(1),
              .terms = &transposed[low],
              .row_count = source.height - link.first,
              .term_count = source.width,
              .columns = high - low});
  }

  /// Factorises a panel that has had all its updates.
  void finish(const Panel& panel, const PanelRow& floors, double* pivots) {
    const std::size_t stride = panel.stride();
    double* const square = &values_[panel.start];
    PanelSubstitution substitution{.width = panel.width, .stride = panel.stride(), .is_forward = true};
    for (std::size_t c = 0; c < panel.width; ++c) {
      const double diagonal = square[c * stride + c];
      const bool holds = diagonal > floors[c] && diagonal < HUGE_VAL;
      const double inverse = holds ? 1 / diagonal : 0;
      pivots[c] = holds ? std::sqrt(diagonal) : 0;
      substitution.scales[c] = pivots[c] * inverse;
      double* const multipliers = &substitution.multipliers[c * stride];
      for (std::size_t i = c + 1; i < panel.width; ++i) {
        double* const row = square + i * stride;
        multipliers[i] = row[c] * inverse;
        for (std::size_t j = c + 1; j <= i; ++j) row[j] -= row[c] * multipliers[j];
        row[c] *= substitution.scales[c];
      }
      square[c * stride + c] = holds ? pivots[c] : 1;
      std::fill(square + c * stride + c + 1, square + (c + 1) * stride, 0.0);
    }
    substitute(substitution, square + panel.width * stride, panel.height - panel.width);
  }

  /// Takes from the source's seeds the product of its rows of L with the target's part of Z, which counts twice: as it
  /// is held, and mirrored. Z's squares on the diagonal are held whole.
  void pull_back(const PanelLink& link) {
    const Panel& source = panels_->list[link.source];
    const Panel& target = panels_->list[link.target];
    const Index rows = source.height - link.first;
    PanelProduct product{.results = &adjoints_[start_of_row(source, link.first)],
                         .result_rows = evenly(source.stride()),
                         .factors = &adjoints_[target.start],
                         .factor_rows = in_target(link, 0, 1),
                         .factor_terms = in_target(link, 0, target.stride()),
                         .terms = row_of(source, link.first),
                         .row_count = link.count,
                         .term_count = rows,
                         .columns = source.stride()};
    subtract(product);
    if (rows == link.count) return;
    product.results = &adjoints_[start_of_row(source, link.first + link.count)];
    product.factor_terms = product.factor_rows;
    product.factor_rows = in_target(link, link.count, target.stride());
    product.row_count = rows - link.count;
    product.term_count = link.count;
    subtract(product);
  }

  void pass_back_below_square(const Panel& panel) {
    const Index count = panel.height - panel.width;
    if (count == 0) return;
    PanelSubstitution substitution{.width = panel.width, .stride = panel.stride(), .is_forward = false};
    for (Index c = 0; c < panel.width; ++c) {
      const double* row = row_of(panel, c);
      substitution.scales[c] = 1 / row[c];
      for (Index j = 0; j < c; ++j) substitution.multipliers[c * panel.stride() + j] = row[j] * substitution.scales[c];
    }
    double* const below = &adjoints_[start_of_row(panel, panel.width)];
    substitute(substitution, below, count);
    subtract({.results = &adjoints_[panel.start],
              .result_rows = evenly(panel.stride()),
              .factors = below,
              .factor_rows = evenly(1),
              .factor_terms = evenly(panel.stride()),
              .terms = row_of(panel, panel.width),
              .row_count = panel.width,
              .term_count = count,
              .columns = panel.stride()});
  }

  void pass_back_in_square(const Panel& panel) {
    const std::size_t stride = panel.stride();
    const double* const factor = row_of(panel, 0);
    double* const square = &adjoints_[panel.start];
    for (std::size_t c = panel.width; c-- > 0;) {
      const double inverse = 1 / factor[c * stride + c];
      double on_diagonal = square[c * stride + c];
      for (std::size_t i = c + 1; i < panel.width; ++i) {
        double rest = square[i * stride + c];
        for (std::size_t k = c + 1; k < panel.width; ++k) rest -= square[i * stride + k] * factor[k * stride + c];
        square[i * stride + c] = square[c * stride + i] = rest * inverse;
        on_diagonal -= rest * inverse * factor[i * stride + c];
      }
      square[c * stride + c] = on_diagonal * inverse;
    }
  }

  std::shared_ptr<const Panels> panels_;
  PanelNumbers values_, adjoints_;
  bool has_seeds_ = false;
};

}  // namespace

std::unique_ptr<TriangularFactor> factor_by_panels(const Adjacency& graph, std::span<const Position> pattern,
                                                   const Elimination& elimination) {
  return std::make_unique<PanelFactor>(std::make_shared<const Panels>(graph, pattern, elimination));
}

}  // namespace admb
