// Each pass writes only to the panel in hand, and reads the others in a fixed order. So threads need no locks, and no
// result depends on their number.
#include <algorithm>
#include <boost/align/aligned_allocator.hpp>
#include <cmath>
#include <utility>

#include "admb/base/never_destroyed.hpp"
#include "admb/base/platform.hpp"
#include "admb/sparse/panels.hpp"

namespace admb {
namespace {

using PanelNumbers = std::vector<double, boost::alignment::aligned_allocator<double, alignof(PanelSquare)>>;

/// A pass reaches all over the factor, and on small pages would spend much of its time finding them.
void make_room(PanelNumbers& numbers, std::size_t count) {
  if (numbers.size() == count) return;
  numbers.reserve(count);
  platform::prefer_large_pages(numbers.data(), count * sizeof(double));
  numbers.resize(count);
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
    make_room(values_, at.costs.fill);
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
      factorise_panel(panel.shape(), own, floors, &pivots[panel.first_column]);
    });
  }

  void solve_forward(std::span<double> y) const override {
    const Panels& at = *panels_;
    // Each panel leaves here what its rows take from y, for the panels of those rows to collect.
    thread_local auto& work_space = never_destroyed<std::vector<double>>();
    std::vector<double>& owed = work_space;  // The caller's, on any thread.
    owed.resize(std::max(owed.size(), at.costs.fill / half_panel));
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
      if (std::ranges::all_of(own, [](double each) { return each == 0; })) {
        std::fill_n(owed_by(panel), panel.height, 0.0);
      } else {
        solve_panel_forward(panel.shape(), row_of(panel, 0), own.data(), owed_by(panel));
      }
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

  void solve_together(std::span<PanelRow> y) const override {
    const Panels& at = *panels_;
    const auto is_zero = [](const PanelRow& row) { return row == PanelRow{}; };
    for (const Panel& panel : at.list) {
      const std::span<PanelRow> own = y.subspan(panel.first_column, panel.width);
      if (std::ranges::all_of(own, is_zero)) continue;
      solve_square_forward(panel.shape(), row_of(panel, 0), own.data());
      subtract({.results = y[0].data(),
                .result_rows = {at.rows_of(panel).data() + panel.width, 0, widest_panel},
                .factors = row_of(panel, panel.width),
                .factor_rows = evenly(panel.stride()),
                .factor_terms = evenly(1),
                .terms = own[0].data(),
                .row_count = panel.height - panel.width,
                .term_count = panel.width,
                .columns = widest_panel});
    }
    std::vector<PanelRow> gathered(at.counting.size());
    for (auto panel = at.list.rbegin(); panel != at.list.rend(); ++panel) {
      std::ranges::transform(at.rows_of(*panel).subspan(panel->width), gathered.begin(),
                             [&](Index row) { return y[row]; });
      subtract({.results = y[panel->first_column].data(),
                .result_rows = evenly(widest_panel),
                .factors = row_of(*panel, panel->width),
                .factor_rows = evenly(1),
                .factor_terms = evenly(panel->stride()),
                .terms = gathered[0].data(),
                .row_count = panel->width,
                .term_count = panel->height - panel->width,
                .columns = widest_panel});
      solve_square_backward(panel->shape(), row_of(*panel, 0), &y[panel->first_column]);
    }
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
    make_room(adjoints_, values_.size());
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
                  pass_back_in_square(panel.shape(), row_of(panel, 0), own);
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
    return combine_rows(row_of(panel, from), panel.stride(), panels_->rows_of(panel).subspan(from), y.data());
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
    divide_by_square(panel.shape(), row_of(panel, 0), &adjoints_[panel.start]);
    subtract({.results = &adjoints_[panel.start],
              .result_rows = evenly(panel.stride()),
              .factors = &adjoints_[start_of_row(panel, panel.width)],
              .factor_rows = evenly(1),
              .factor_terms = evenly(panel.stride()),
              .terms = row_of(panel, panel.width),
              .row_count = panel.width,
              .term_count = count,
              .columns = panel.stride()});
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
