#include "admb/tape/row_operations.hpp"

#include <algorithm>
#include <memory>
#include <string_view>

#include "admb/device/dispatch.hpp"
#include "admb/kernels/lstm.hpp"
#include "admb/simd/lane_sums.hpp"
#include "admb/tape/effects.hpp"
#include "admb/tape/linearisation.hpp"
#include "admb/tape/rules.hpp"

namespace admb {
namespace {

using Kind = RowOperation::Kind;

bool normalizes(const RowOperation& operation) {
  return operation.kind == Kind::normalize || operation.kind == Kind::normalize_with_log;
}

/// The elements of m, which may be one, whose mean is the minimum, maximum or median of column j in group g.
std::pair<std::size_t, std::size_t> picked(const RowOperation& operation, const double* m, std::size_t g, std::size_t j,
                                           std::vector<std::pair<double, std::size_t>>& values) {
  values.clear();
  for (std::size_t k = operation.start(g); k < operation.start(g + 1); ++k) {
    const std::size_t at = operation.member(k) * operation.columns + j;
    if (std::isnan(m[at])) return {at, at};
    values.emplace_back(operation.kind == Kind::max ? -m[at] : m[at], at);
  }
  if (operation.kind != Kind::median) {
    const std::size_t at = std::ranges::min(values).second;
    return {at, at};
  }
  const auto high = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), high, values.end());
  return {(values.size() % 2 == 1 ? high : std::max_element(values.begin(), high))->second, high->second};
}

/// For an operation that is linear near m, calls term(result, element, slope) for the terms of each result in turn,
/// and then done(result).
template <class Visit, class Done>
void for_each_term(const RowOperation& operation, const double* m, const Visit& term, const Done& done) {
  const std::size_t columns = operation.columns;
  const std::size_t height = operation.result_rows();
  const std::size_t width = operation.result_columns();
  std::vector<std::pair<double, std::size_t>> scratch;
  for (std::size_t i = 0, result = 0; i < height; ++i) {
    for (std::size_t j = 0; j < width; ++j, ++result) {
      if (operation.kind == Kind::select_rows) {
        term(result, operation.picks[i] * columns + j, 1.0);
      } else if (operation.kind == Kind::select_columns) {
        term(result, i * columns + operation.picks[j], 1.0);
      } else if (operation.kind == Kind::ensure_nonzero) {
        if (!(std::fabs(m[result]) < operation.number)) term(result, result, 1.0);
      } else if (operation.kind <= Kind::mean) {
        const std::size_t first = operation.start(i);
        const std::size_t last = operation.start(i + 1);
        for (std::size_t k = first; k < last; ++k) {
          term(result, operation.member(k) * columns + j,
               operation.kind == Kind::sum ? 1 : 1 / static_cast<double>(last - first));
        }
      } else {
        const auto [low, high] = picked(operation, m, i, j, scratch);
        term(result, low, 0.5);
        term(result, high, 0.5);
      }
      done(result);
    }
  }
}

/// Sums, means and selected rows pass on whole rows of weights.
void reverse_whole_rows(const RowOperation& operation, const double* weights, double* to) {
  simd::with_best_instructions([=] {
    const std::size_t columns = operation.columns;
    for (std::size_t i = 0, height = operation.result_rows(); i < height; ++i) {
      const std::size_t first = operation.is_grouped() ? operation.start(i) : i;
      const std::size_t last = operation.is_grouped() ? operation.start(i + 1) : i + 1;
      const double share = operation.kind == Kind::mean ? 1 / static_cast<double>(last - first) : 1;
      for (std::size_t k = first; k < last; ++k)
        simd::add_scaled(to + operation.member(k) * columns, share, weights + i * columns, columns);
    }
  });
}

/// One row x of a normalisation, whose result is wanted * x * exp(-L), where L is the log of its root mean square.
struct NormalizedRow {
  /// `weights` are the adjoints of the row's results; null if they are not wanted.
  NormalizedRow(const RowOperation& operation, const double* x, const double* weights) {
    const double size = root_mean_square(x, operation.columns);
    inverse = size == 0 ? 0 : 1 / size;
    if (weights == nullptr) return;
    is_used = std::any_of(weights, weights + operation.result_columns(), [](double weight) { return weight != 0; });
    for (std::size_t j = 0; j < operation.columns; ++j)
      weighted_sum += weights[j] * operation.number * (x[j] * inverse);
    by_log = (operation.kind == Kind::normalize_with_log ? weights[operation.columns] : 0) - weighted_sum;
  }

  double inverse;  ///< exp(-L), or 0 for a zero row, which has no derivatives.
  bool is_used = false;
  double weighted_sum = 0;  ///< Of the scaled row.
  double by_log = 0;        ///< The adjoint of L.
};

void reverse_normalized(const RowOperation& operation, const double* x, const double* weights, double* to) {
  const std::size_t n = operation.columns;
  for (std::size_t i = 0; i < operation.rows; ++i, x += n, to += n, weights += operation.result_columns()) {
    const NormalizedRow row(operation, x, weights);
    const double each = row.by_log / static_cast<double>(n);
    for (std::size_t j = 0; row.is_used && j < n; ++j)
      to[j] += (operation.number * weights[j] + each * (x[j] * row.inverse)) * row.inverse;
  }
}

template <class T>
std::size_t hash_of(std::span<const T> items) {
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(items.data()), items.size_bytes()});
}

std::vector<Cell> cells_of(const Operand& operand, std::size_t n) {
  std::vector<Cell> cells(n);
  if (operand.cells != nullptr) std::copy_n(operand.cells, n, cells.begin());
  if (operand.numbers != nullptr) hand_out_constants(operand.numbers, n, cells.data());
  return cells;
}

}  // namespace

Index RecordedRows::append(Tape& tape, RowOperation operation, Range m, Range w) {
  operation.picks = tape.keep(operation.picks);
  operation.starts = tape.keep(operation.starts);
  const Index result = tape.take_slots(operation.result_size());
  tape.append_large(RecordedRows(operation, m, w, result), result, static_cast<Index>(operation.result_size()));
  // A cell, which has two results, costs about as much as a density, and so does the selection of two elements.
  if (operation.kind == Kind::lstm) tape.count_kernel_rows(operation.result_size() / 2);
  if (operation.kind == Kind::median) tape.count_kernel_rows(operation.m_size() / 2);
  return result;
}

Outline RecordedRows::outline() const {
  const std::array<std::uint64_t, 6> details{operation_.rows,           operation_.columns,
                                             operation_.block,          std::bit_cast<std::uint64_t>(operation_.number),
                                             hash_of(operation_.picks), hash_of(operation_.starts)};
  const std::uint64_t hash = hash_of<std::uint64_t>(details);
  return {Outline::Kind::other,
          operation_.kind == Kind::lstm ? 2 : 1,
          {m_, w_},
          {operation_.m_size(), operation_.w_size()},
          {static_cast<Index>(operation_.kind), static_cast<Index>(hash >> 32U), static_cast<Index>(hash)}};
}

Index RecordedRows::copy_to(Tape& other, std::span<const Range> operands) const {
  return append(other, operation_, operands[0], operation_.kind == Kind::lstm ? operands[1] : Range{});
}

void RecordedRows::recompute(const Tape& tape) const {
  compute_on_cpu(operation_, tape.at(m_), tape.at(w_), tape.values() + result_);
}

void RecordedRows::reverse(const Tape& tape, double* adjoints) const {
  if (operation_.kind == Kind::lstm) return reverse_lstm(tape, adjoints);
  const double* weights = adjoints + result_;
  double* to = adjoints + m_.start;
  if (normalizes(operation_)) return reverse_normalized(operation_, tape.at(m_), weights, to);
  if (operation_.kind <= Kind::mean || operation_.kind == Kind::select_rows)
    return reverse_whole_rows(operation_, weights, to);
  for_each_term(
      operation_, tape.at(m_),
      [=](std::size_t result, std::size_t element, double slope) { to[element] += slope * weights[result]; },
      [](std::size_t /*result*/) {});
}

void RecordedRows::reverse_lstm(const Tape& tape, double* adjoints) const {
  using simd::Lanes;
  const double* weights = adjoints + result_;
  const auto pass = [&](const Lanes* x, std::span<const LstmPlace> places) {
    Lanes by_c = 0.0;
    Lanes by_h = 0.0;
    for (std::size_t lane = 0; lane < places.size(); ++lane) {
      by_c.v[lane] = weights[places[lane].c()];
      by_h.v[lane] = weights[places[lane].h()];
    }
    std::array<Lanes, LstmPlace::inputs> slopes;
    Lstm<Lanes> cell;
    cell.lstm_reverse(x, cell.lstm_forward(x), by_c, by_h, slopes.data());
    for (std::size_t lane = 0; lane < places.size(); ++lane) {
      if (by_c.v[lane] == 0 && by_h.v[lane] == 0) continue;
      for (int k = 0; k < LstmPlace::inputs; ++k) {
        const Range operand = k < LstmPlace::in_m ? m_ : w_;
        if (!operand.constant) adjoints[operand.start + places[lane].input(k)] += slopes[k].v[lane];
      }
    }
  };
  const std::size_t width = operation_.columns / LstmPlace::in_m;
  for_lstm_lanes(width, tape.at(m_), tape.at(w_), 0, operation_.rows * width, pass);
}

bool RecordedRows::linearise(const Tape& tape, Linearisation& graph) const {
  const auto add_term = [&](std::size_t /*result*/, std::size_t element, double slope) {
    graph.add_slope(graph.term(m_, element), slope);
  };
  if (operation_.kind == Kind::lstm) {
    linearise_lstm(tape, graph);
  } else if (normalizes(operation_)) {
    linearise_normalized(tape, graph);
  } else {
    for_each_term(operation_, tape.at(m_), add_term, [&](std::size_t result) { graph.define(result_ + result); });
  }
  return true;
}

/// With du = dx exp(-L), the second-order term of L is mean(du^2) / 2 - dL^2.
void RecordedRows::linearise_normalized(const Tape& tape, Linearisation& graph) const {
  const std::size_t n = operation_.columns;
  const double share = 1 / static_cast<double>(n);
  for (std::size_t i = 0; i < operation_.rows; ++i) {
    const Index first = result_ + i * operation_.result_columns();
    const double* x = tape.at(m_) + i * n;
    const double* weights = graph.wants_curvature() ? tape.adjoints() + first : nullptr;
    const NormalizedRow row(operation_, x, weights);
    const auto du = [&](std::size_t j) {
      const Term dx = graph.term(m_, i * n + j);
      return Term{dx.node, dx.scale * row.inverse};
    };
    for (std::size_t j = 0; j < n; ++j) graph.add_slope(du(j), share * (x[j] * row.inverse));
    const Term d_log = graph.finish();
    if (row.is_used) graph.add_curvature(d_log, d_log, row.weighted_sum / 2 - row.by_log);
    for (std::size_t j = 0; j < n; ++j) {
      if (row.is_used) graph.add_curvature(du(j), du(j), row.by_log * share / 2);
      if (row.is_used) graph.add_curvature(du(j), d_log, -weights[j] * operation_.number);
      graph.add_slope(du(j), row.inverse == 0 ? 0 : operation_.number);
      graph.add_slope(d_log, -operation_.number * (x[j] * row.inverse));
      graph.define(first + j);
    }
    if (operation_.kind != Kind::normalize_with_log) continue;
    graph.add_slope(d_log, 1);
    graph.define(first + n);
  }
}

void RecordedRows::linearise_lstm(const Tape& tape, Linearisation& graph) const {
  using rules::Dual;
  constexpr int inputs = LstmPlace::inputs;
  Lstm<Dual> cell;
  for (LstmPlace place(operation_.columns / LstmPlace::in_m, 0); place.row < operation_.rows; place.advance()) {
    std::array<Dual, inputs> x, slopes;
    std::array<Term, inputs> dx;
    for (int k = 0; k < inputs; ++k) {
      const Range operand = k < LstmPlace::in_m ? m_ : w_;
      x[k] = tape.at(operand)[place.input(k)];
      dx[k] = graph.term(operand, place.input(k));
    }
    const Index c = result_ + place.c();
    const Index h = result_ + place.h();
    const bool bends = graph.wants_curvature() && (tape.adjoints()[c] != 0 || tape.adjoints()[h] != 0);
    std::array<double, inputs> of_h{};
    for (int k = 0; k < inputs; ++k) {
      if (dx[k].node == 0) continue;
      x[k].slope = 1;
      const auto unit = cell.lstm_forward(x.data());
      graph.add_slope(dx[k], unit.c.slope);
      of_h[k] = unit.h.slope;
      if (bends) cell.lstm_reverse(x.data(), unit, tape.adjoints()[c], tape.adjoints()[h], slopes.data());
      for (int j = 0; bends && j <= k; ++j) graph.add_curvature(dx[j], dx[k], (j == k ? 0.5 : 1) * slopes[j].slope);
      x[k].slope = 0;
    }
    graph.define(c);
    for (int k = 0; k < inputs; ++k) graph.add_slope(dx[k], of_h[k]);
    graph.define(h);
  }
}

void apply(const RowOperation& operation, const Operand& m, const Operand& w, Cell* result) {
  const std::size_t count = operation.result_size();
  if (depends_on_effects(m, operation.m_size()) || depends_on_effects(w, operation.w_size()))
    return apply_by_scalars(operation, cells_of(m, operation.m_size()), cells_of(w, operation.w_size()),
                            {result, count});
  const std::size_t data_before = tape.data_size();
  const Range first = tape.capture(m, operation.m_size());
  const Range second = operation.kind == Kind::lstm ? tape.capture(w, operation.w_size()) : Range{};
  const bool varies = !first.constant || !second.constant;
  const Index slot = varies ? RecordedRows::append(tape, operation, first, second) : 0;
  double* values = varies ? tape.values() + slot : tape.spare_data(count);
  dispatch::compute(operation, tape.at(first), tape.at(second), varies, values);
  if (varies) return tape.hand_out(slot, count, result);
  hand_out_constants(values, count, result);
  tape.drop_data(data_before);
}

}  // namespace admb
