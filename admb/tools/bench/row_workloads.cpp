// The grouped reductions and row operations, each on 16 columns. The reference is a plain formula for one element.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "admb/device/held_result.hpp"
#include "admb/math/row_shuffler.hpp"
#include "admb/tools/bench/workloads.hpp"

namespace admb::bench {
namespace {

using Kind = RowOperation::Kind;

constexpr std::size_t block = 5;
constexpr std::size_t units = 3;  // Of the recurrent cell, which therefore has 15 columns.
constexpr double least_size = 0.3, wanted_rms = 2;

/// An operation, and which rows or columns it picks.
struct Recipe {
  const char* name;
  Kind kind;
  std::size_t picks_a_row = 0;
  /// For selected rows, pick k of so many rows. Far from the ends, it repeats with the period of the data.
  std::size_t (*pick)(std::size_t k, std::size_t rows) = nullptr;
};

std::size_t scattered(std::size_t k, std::size_t rows) {
  const std::size_t first = k / period * period;
  return first + period > rows ? k : first + k * 389 % period;
}

std::size_t lag_and_lead(std::size_t k, std::size_t rows) {
  return k % 2 == 0 ? std::max<std::size_t>(k / 2, 1) - 1 : std::min(k / 2 + 1, rows - 1);
}

/// Row i joins rows 2i and 2i + 1 of a selection, so the period of the splice is twice that of the data.
constexpr std::size_t longest_period = 2 * period;

class RowOperationTask final : public Task {
 public:
  RowOperationTask(const Recipe& recipe, std::size_t rows)
      : operation_{recipe.name, recipe.kind, rows, recipe.kind == Kind::lstm ? 5 * units : 16},
        m_(new double[operation_.m_size()]),
        w_(3 * units) {
    platform::prefer_large_pages(m_.get(), operation_.m_size() * sizeof(double));
    std::mt19937 random(1);
    const std::size_t distinct = period * operation_.columns;
    for (std::size_t i = 0; i < operation_.m_size(); ++i)
      m_[i] = i < distinct ? 2 * uniform(random) - 1 : m_[i - distinct];
    for (double& each : w_) each = 2 * uniform(random) - 1;
    for (std::size_t k = 0; k < rows * recipe.picks_a_row; ++k) picks_.push_back(recipe.pick(k, rows));
    if (recipe.kind == Kind::select_columns) picks_ = {14, 1, 3, 3, 8, 0, 10, 7};
    operation_.picks = picks_;
    operation_.block = block;
    operation_.number = recipe.kind == Kind::ensure_nonzero ? least_size : wanted_rms;
    held_.emplace(operation_, m_.get(), w_.data(), true);
    numbers_read = operation_.m_size();
  }

  void run() override { held_->compute(); }

  /// Every element. The reference is worked out anew only near the ends, since in between it repeats.
  [[nodiscard]] bool is_verified(double tolerance) override {
    const std::size_t height = operation_.result_rows();
    const std::size_t width = operation_.result_columns();
    std::vector<double> got;
    for (std::size_t first = 0; first < height; first += longest_period) {
      got.resize(std::min(longest_period, height - first) * width);
      held_->read(first * width, got);
      if (first <= longest_period || first + 2 * longest_period >= height) {
        expected.resize(got.size());
        for (std::size_t at = 0; at < got.size(); ++at) expected[at] = reference(first + at / width, at % width);
        scales.assign(got.size(), block);
      }
      if (!agrees(got, tolerance)) return false;
    }
    return true;
  }

 private:
  [[nodiscard]] double at(std::size_t i, std::size_t j) const { return m_[i * operation_.columns + j]; }

  [[nodiscard]] double of_group(std::size_t g, std::size_t j) const {
    std::vector<double> x;
    for (std::size_t i = g * block; i < std::min((g + 1) * block, operation_.rows); ++i) x.push_back(at(i, j));
    std::ranges::sort(x);
    const double total = std::accumulate(x.begin(), x.end(), 0.0);
    const std::array by_kind{total, total / static_cast<double>(x.size()), x.front(), x.back(),
                             (x[(x.size() - 1) / 2] + x[x.size() / 2]) / 2};
    return by_kind.at(static_cast<std::size_t>(operation_.kind));
  }

  [[nodiscard]] double of_cell(std::size_t i, std::size_t j) const {
    const auto x = [&](std::size_t k) { return at(i, k * units + j % units); };
    const auto gate = [&](double input, std::size_t k, double state) {
      return 1 / (1 + std::exp(-input - w_[k * units + j % units] * state));
    };
    const double c = gate(x(1), 1, x(4)) * x(4) + gate(x(0), 0, x(4)) * std::tanh(x(2));
    return j < units ? c : gate(x(3), 2, c) * std::tanh(c);
  }

  [[nodiscard]] double reference(std::size_t i, std::size_t j) const {
    if (operation_.is_grouped()) return of_group(i, j);
    if (operation_.kind == Kind::lstm) return of_cell(i, j);
    if (operation_.kind == Kind::select_rows) return at(picks_[i], j);
    if (operation_.kind == Kind::select_columns) return at(i, picks_[j]);
    if (operation_.kind == Kind::ensure_nonzero)
      return std::copysign(std::max(std::fabs(at(i, j)), least_size), at(i, j));
    double squares = 0;
    for (std::size_t k = 0; k < operation_.columns; ++k) squares += at(i, k) * at(i, k);
    return wanted_rms * at(i, j) / std::sqrt(squares / static_cast<double>(operation_.columns));
  }

  RowOperation operation_;
  std::unique_ptr<double[]> m_;
  std::vector<double> w_;
  std::vector<std::uint32_t> picks_;
  std::optional<HeldResult> held_;
};

/// A whole filling: the rows are added, shuffled, and taken in batches. No two elements are equal.
class ShufflerTask final : public Task {
 public:
  explicit ShufflerTask(std::size_t rows) : table_(1, rows, 1, columns), shuffler_(table_.rowsize(), batch_size) {
    for (int i = 1; i <= table_.rowsize(); ++i) table_(i).fill_seqadd(i, 1.0 / columns);
    numbers_read = rows * columns;
  }

  void run() override {
    batches_.clear();
    shuffler_.add_rows(table_);
    order_.shallow_copy(shuffler_.shuffle(rng_));
    while (shuffler_.has_batch()) batches_.push_back(shuffler_.take_batch());
    batches_.push_back(shuffler_.take_rest());
  }

  [[nodiscard]] bool is_verified(double /*tolerance*/) override {
    int served = 0;
    for (const dmatrix& batch : batches_) {
      for (const dvector& row : batch) {
        if (!std::equal(row.begin(), row.end(), table_(order_(++served)).begin())) return false;
      }
    }
    return served == table_.rowsize();
  }

 private:
  static constexpr int columns = 16, batch_size = 4096;
  dmatrix table_;
  row_shuffler shuffler_;
  random_number_generator rng_{1};
  ivector order_;
  std::vector<dmatrix> batches_;
};

}  // namespace

std::vector<Workload> row_workloads() {
  std::vector<Workload> all;
  for (const Recipe& recipe : {Recipe{"group_sum", Kind::sum},
                               {"group_mean", Kind::mean},
                               {"group_min", Kind::min},
                               {"group_max", Kind::max},
                               {"group_median", Kind::median},
                               {"select_rows", Kind::select_rows, 1, scattered},
                               {"select_columns", Kind::select_columns},
                               {"splice_rows", Kind::select_rows, 2, lag_and_lead},
                               {"ensure_nonzero", Kind::ensure_nonzero},
                               {"normalize_rows", Kind::normalize},
                               {"lstm_cell", Kind::lstm}}) {
    all.push_back({recipe.name, [=](std::size_t rows) { return std::make_unique<RowOperationTask>(recipe, rows); }});
  }
  all.push_back({"row_shuffler", [](std::size_t rows) { return std::make_unique<ShufflerTask>(rows); }});
  return all;
}

}  // namespace admb::bench
