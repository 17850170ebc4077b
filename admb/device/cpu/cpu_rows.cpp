#include "admb/device/cpu/cpu_rows.hpp"

#include <algorithm>
#include <utility>

#include "admb/base/never_destroyed.hpp"
#include "admb/simd/dot_products.hpp"
#include "admb/simd/threads.hpp"
#include "admb/simd/wide_lanes.hpp"

namespace admb {
namespace {

using Code = RowProgram::Code;
using Output = RowProgram::Output;

constexpr std::size_t strip_rows = 256;  // So few that the steps of a formula stay in the first cache.
constexpr std::size_t block = RowData::alignment;

/// Whether an output is added up strip by strip. Otherwise its step is kept for every row, and used afterwards.
bool is_summed_in_strips(const Output& output, const RowData& data) {
  if (output.kind == Output::Kind::total) return true;
  if (output.kind == Output::Kind::slopes) return data.variables[output.left].kind == RowVariable::Kind::linear;
  return output.kind == Output::Kind::cross && !data.variables[output.left].is_wide() &&
         !data.variables[output.right].is_wide();
}

/// One thread's steps, for one strip at a time.
class Strip {
 public:
  Strip(const RowProgram& program, const RowData& data, const double* inputs)
      : program_(program), data_(data), inputs_(inputs), values_(program.steps.size()), is_uniform_(values_.size()) {
    thread_local auto& memory = never_destroyed<std::vector<double>>();
    memory.resize(std::max(memory.size(), (values_.size() + 1) * strip_rows + block));
    const std::size_t padding = (-reinterpret_cast<std::uintptr_t>(memory.data()) % 64) / sizeof(double);
    memory_ = memory.data() + padding;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const RowProgram::Step& step = program.steps[i];
      values_[i] = room(i);
      is_uniform_[i] = step.code == Code::variable ? data.variables[step.source].kind == RowVariable::Kind::shared
                                                   : step.code != Code::column &&
                                                         std::ranges::all_of(step.operands, [&](std::uint32_t operand) {
                                                           return operand == RowProgram::none || is_uniform_[operand];
                                                         });
    }
  }

  /// Steps that are the same in every row run only for the first strip, which is never shorter than a later one.
  void run(std::size_t first, std::size_t rows) {
    const bool is_first = std::exchange(rows_, rows) == 0;
    first_ = first;
    for (std::uint32_t i = 0, calls = 0; i < values_.size(); ++i) {
      const RowProgram::Step& step = program_.steps[i];
      const bool starts_call = step.code == Code::call && step.source == calls;
      calls += starts_call ? 1 : 0;
      if (is_uniform_[i] && !is_first) continue;
      if (starts_call) call(step);
      if (step.code == Code::column) values_[i] = column(step.source);
      if (step.code == Code::number) std::fill_n(room(i), strip_rows, step.number);
      if (step.code == Code::variable) load(data_.variables[step.source], room(i));
      if (step.code > Code::call) compute(step, room(i));
    }
  }

  void add_output(const Output& output, double* sums) const {
    simd::with_widest_lanes([&]<class L>() {
      const double* weights = values_[output.step];
      if (output.kind == Output::Kind::total) {
        *sums += total<L>([=](std::size_t row) { return L::load(weights + row); });
        return;
      }
      const RowVariable& left = data_.variables[output.left];
      if (output.kind == Output::Kind::slopes) return add_dots<L>(weights, left.source, left.inputs, sums);
      const RowVariable& right = data_.variables[output.right];
      double* scaled = room(values_.size());
      for (std::size_t i = 0; i < left.inputs; ++i) {
        const double* factors = column(left.source + i);
        for (std::size_t row = 0; row < padded_rows(); row += L::count)
          (L::load(weights + row) * L::load(factors + row)).store(scaled + row);
        add_dots<L>(scaled, right.source, output.left == output.right ? i + 1 : right.inputs, sums + i * right.inputs);
      }
    });
  }

  void keep(const Output& output, double* by_row) const { std::copy_n(values_[output.step], rows_, by_row + first_); }

 private:
  [[nodiscard]] double* room(std::size_t step) const { return memory_ + step * strip_rows; }
  [[nodiscard]] const double* column(std::size_t number) const { return data_.column(number) + first_; }

  /// Steps are computed for whole blocks, in which the last row repeats.
  [[nodiscard]] std::size_t padded_rows() const { return (rows_ + block - 1) / block * block; }

  /// The sum of terms(row), which gives those of L::count rows.
  template <class L, class Terms>
  [[nodiscard]] double total(const Terms& terms) const {
    std::array<L, 4> sums{0.0, 0.0, 0.0, 0.0};  // They need not wait for one another.
    std::size_t row = 0;
    for (; row + sums.size() * L::count <= rows_; row += sums.size() * L::count) {
#pragma GCC unroll 4
      for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += terms(row + k * L::count);
    }
    simd::for_each_part<L>(rows_ - row, [&](std::size_t i, auto part) { sums[0] += part.only(terms(row + i)); });
    return ((sums[0] + sums[1]) + (sums[2] + sums[3])).sum();
  }

  template <class L>
  void add_dots(const double* weights, std::size_t first_column, std::size_t count, double* sums) const {
    for (std::size_t j = 0; j < count; ++j) {
      const double* factors = column(first_column + j);
      sums[j] += total<L>([=](std::size_t row) { return L::load(weights + row) * L::load(factors + row); });
    }
  }

  void load(const RowVariable& variable, double* to) const {
    const double* inputs = inputs_ + variable.first_input;
    if (variable.kind == RowVariable::Kind::shared) {
      std::fill_n(to, strip_rows, *inputs);
      return;
    }
    if (variable.kind == RowVariable::Kind::gathered) {
      const std::uint32_t* index = data_.indices[variable.source].data() + first_;
      for (std::size_t row = 0; row < padded_rows(); ++row) to[row] = inputs[index[row]];
      return;
    }
    simd::with_widest_lanes([&]<class L>() {
      constexpr std::size_t streams = 12;  // As many columns at once as the processor can fetch ahead.
      for (std::size_t first = 0; first < variable.inputs; first += streams) {
        for (std::size_t row = 0; row < rows_; row += block) {
          std::array<L, block / L::count> sums;
#pragma GCC unroll 8
          for (std::size_t k = 0; k < sums.size(); ++k) sums[k] = first == 0 ? 0.0 : L::load(to + row + L::count * k);
          for (std::size_t j = first; j < std::min<std::size_t>(first + streams, variable.inputs); ++j) {
            const double* from = column(variable.source + j) + row;
#pragma GCC unroll 8
            for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += inputs[j] * L::load(from + L::count * k);
          }
#pragma GCC unroll 8
          for (std::size_t k = 0; k < sums.size(); ++k) sums[k].store(to + row + L::count * k);
        }
      }
    });
  }

  void call(const RowProgram::Step& step) const {
    const RowProgram::Call& call = program_.calls[step.source];
    Batch batch{call.kernel, call.order, call.first_variable, padded_rows()};
    for (int i = 0; i < call.kernel->arity; ++i)
      batch.arguments[i] = {values_[step.operands[i]], is_uniform_[step.operands[i]]};
    for (std::size_t m = 0; m < most_coefficients; ++m) {
      if (call.steps[m] != RowProgram::none) batch.outputs[m].values = room(call.steps[m]);
    }
    std::array<double, most_coefficients> unused;
    call.kernel->evaluate_rows(batch, 0, batch.rows, unused.data());
  }

  template <class Formula>
  void for_each_row(const RowProgram::Step& step, double* to, Formula /*type*/) const {
    const auto operand = [&](int i) { return values_[step.operands[step.operands[i] == RowProgram::none ? 0 : i]]; };
    const auto run = []<class L>(const double* a, const double* b, const double* c, double* results, std::size_t rows) {
      for (std::size_t row = 0; row < rows; row += L::count)
        Formula{}(L::load(a + row), L::load(b + row), L::load(c + row)).store(results + row);
    };
    simd::with_widest_lanes(run, operand(0), operand(1), operand(2), to, padded_rows());
  }

  void compute(const RowProgram::Step& step, double* to) const {
    switch (step.code) {
#define ADMB_CASE(name, ...)                                                                                          \
  case Code::name:                                                                                                    \
    return for_each_row(step, to, [](const auto& a, [[maybe_unused]] const auto& b, [[maybe_unused]] const auto& c) { \
      return __VA_ARGS__;                                                                                             \
    });
      ADMB_ROW_CASES
#undef ADMB_CASE
      default:
        return;
    }
  }

  const RowProgram& program_;
  const RowData& data_;
  const double* inputs_;
  double* memory_;
  std::vector<const double*> values_;  ///< By step.
  std::vector<bool> is_uniform_;
  std::size_t first_ = 0, rows_ = 0;
};

void add_wide_cross(const RowData& data, const RowVariable& left, const RowVariable& right, const double* weights,
                    double* results) {
  constexpr std::size_t rows_at_a_time = 512, panel = 48;
  run_in_parallel((left.inputs + panel - 1) / panel, [&](std::size_t task, int /*thread*/) {
    const std::size_t top = task * panel;
    const std::size_t height = std::min<std::size_t>(panel, left.inputs - top);
    std::vector<double> scaled(height * rows_at_a_time);
    for (std::size_t first = 0; first < data.rows; first += rows_at_a_time) {
      const std::size_t rows = std::min(rows_at_a_time, data.rows - first);
      for (std::size_t i = 0; i < height; ++i) {
        const double* from = data.column(left.source + top + i) + first;
        std::transform(from, from + rows, weights + first, &scaled[i * rows], std::multiplies());
      }
      add_dot_products(1, {scaled.data(), height, rows},
                       {data.column(right.source) + first, &left == &right ? top + height : right.inputs, data.stride},
                       rows, results + top * right.inputs, right.inputs);
    }
  });
}

void finish_output(const Output& output, const RowData& data, const double* by_row, double* results) {
  if (output.kind == Output::Kind::by_row) {
    std::copy_n(by_row, data.rows, results);
    return;
  }
  std::fill_n(results, output.size(data), 0.0);
  const RowVariable& left = data.variables[output.left];
  if (output.kind == Output::Kind::cross)
    return add_wide_cross(data, left, data.variables[output.right], by_row, results);
  for (std::size_t row = 0; row < data.rows; ++row) results[data.indices[left.source][row]] += by_row[row];
}

}  // namespace

void run_rows_on_cpu(const RowProgram& program, const RowData& data, const double* inputs, double* results) {
  std::vector<std::size_t> places;  // By output: where it lies among a tile's sums, or among the steps that are kept.
  places.reserve(program.outputs.size());
  std::size_t sum_count = 0;
  std::size_t kept_count = 0;
  for (const Output& output : program.outputs) {
    places.push_back(is_summed_in_strips(output, data) ? std::exchange(sum_count, sum_count + output.size(data))
                                                       : std::exchange(kept_count, kept_count + data.rows));
  }
  thread_local auto& storage = never_destroyed<std::vector<double>>();
  storage.resize(std::max(storage.size(), kept_count + tile_count(data.rows) * sum_count));
  double* const kept = storage.data();
  double* const tile_sums = kept + kept_count;

  const auto one_tile = [&](std::size_t tile, int /*thread*/) {
    Strip strip(program, data, inputs);
    std::vector<double> sums(sum_count);
    const std::size_t last = std::min(data.rows, (tile + 1) * tile_rows);
    for (std::size_t first = tile * tile_rows; first < last; first += strip_rows) {
      strip.run(first, std::min(strip_rows, last - first));
      for (std::size_t i = 0; i < places.size(); ++i) {
        if (is_summed_in_strips(program.outputs[i], data)) {
          strip.add_output(program.outputs[i], &sums[places[i]]);
        } else {
          strip.keep(program.outputs[i], kept + places[i]);
        }
      }
    }
    std::ranges::copy(sums, tile_sums + tile * sum_count);
  };
  run_in_parallel(tile_count(data.rows), one_tile);

  for (std::size_t i = 0; i < places.size(); ++i) {
    const Output& output = program.outputs[i];
    if (!is_summed_in_strips(output, data)) {
      finish_output(output, data, kept + places[i], results + output.first_result);
      continue;
    }
    for (std::size_t k = 0; k < output.size(data); ++k) {
      CompensatedSum total;
      for (std::size_t tile = 0; tile < tile_count(data.rows); ++tile)
        total.add(tile_sums[tile * sum_count + places[i] + k]);
      results[output.first_result + k] = total.value();
    }
  }
}

}  // namespace admb
