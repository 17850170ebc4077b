#include "admb/device/opencl/opencl_rows.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>

#include "admb/device/opencl/opencl_source.hpp"

namespace admb {
namespace {

using Output = RowProgram::Output;

cl_long as_long(std::size_t n) { return static_cast<cl_long>(n); }
int as_int(std::size_t n) { return static_cast<int>(n); }

/// A device returns a sum in parts, one for each work-group that took a share of it. A part is two numbers: its total,
/// and the rounding error of that.
constexpr std::size_t numbers_a_part = 2;

/// Adds to each element of `to` the next sum in `from`, and returns where those end.
const double* add_sums(const double* from, std::size_t parts, std::span<double> to) {
  for (double& total : to) {
    const double* end = from + numbers_a_part * parts;
    total += std::accumulate(from, end, 0.0);
    from = end;
  }
  return from;
}

/// The same for a square matrix, of which `from` has only the lower triangle, row after row.
void add_lower_triangle(const double* from, std::size_t parts, std::size_t size, std::span<double> matrix) {
  for (std::size_t row = 0; row < size; ++row) from = add_sums(from, parts, matrix.subspan(row * size, row + 1));
}

bool is_symmetric(const Output& output) { return output.kind == Output::Kind::cross && output.left == output.right; }

/// The rows of a gather sorted by the input that they read, and cut into segments that one work-item adds up.
struct Segments {
  DeviceArray order, starts;
  std::vector<std::uint32_t> inputs;  ///< By segment.
};

/// Neighbouring rows, on one device.
class Piece {
 public:
  Piece(OpenClQueue& queue, const RowData& data, std::size_t first, std::size_t rows)
      : queue_(queue), data_(data), first_(first), rows_(rows), stride_(round_up(rows, RowData::alignment)) {
    queue.reserve(inputs_, data.input_count * queue.real_bytes);
    queue.reserve(columns_, data.column_count * stride_ * queue.real_bytes);
    for (std::size_t j = 0; j < data.column_count; ++j)
      queue.write(columns_, j * stride_, {data.column(j) + first, stride_});
    const std::size_t list_bytes = stride_ * sizeof(std::uint32_t);
    queue.reserve(indices_, data.indices.size() * list_bytes);
    for (std::size_t j = 0; j < data.indices.size(); ++j) {
      queue.write_bytes(indices_, j * list_bytes, &data.indices[j][first], list_bytes);
      sort_into_segments({&data.indices[j][first], rows}, segments_.emplace_back());
    }
  }

  [[nodiscard]] bool can_run(const RowProgram& program) {
    constexpr std::size_t largest_kernel = 2000;  // Statements, which a compiler takes seconds over.
    const Plan& plan = plan_for(program);
    return plan.layout.size <= largest_kernel &&
           std::max(plan.layout.work_columns * stride_, plan.result_count) <= queue_.most_reals;
  }

  /// Does not wait for the device.
  void start(const RowProgram& program, const double* inputs) {
    Plan& plan = plan_for(program);
    const RowKernel& layout = plan.layout;
    if (plan.kernel() == nullptr)
      plan.kernel = queue_.kernel(layout.source, "rows", queue_.lanes, OpenClQueue::Keep::on_disk);
    plan.results.resize(plan.result_count);
    const std::size_t shares = plan.items * shares_an_item();
    queue_.reserve(work_, layout.work_columns * stride_ * queue_.real_bytes);
    queue_.reserve(shares_, layout.sums * shares * queue_.real_bytes);
    queue_.reserve(results_, plan.results.size() * queue_.real_bytes);
    queue_.write(inputs_, 0, {inputs, data_.input_count});
    for (std::size_t k = 0; k < layout.wide_variables.size(); ++k) {
      const RowVariable& variable = data_.variables[layout.wide_variables[k]];
      queue_.multiply_vector(stride_, variable.inputs, matrix_of(variable), {inputs_, variable.first_input, 1},
                             {work_, k * stride_, 1});
    }
    queue_.launch(plan.kernel, plan.items, inputs_, columns_, indices_, work_, shares_, as_long(stride_ / queue_.lanes),
                  as_int(rows_));
    if (layout.sums > 0) add_columns({shares_, 0, shares}, shares, layout.sums, plan.parts, {}, 0);
    for (std::size_t k = 0; k < program.outputs.size(); ++k) {
      if (!layout.places[k].is_summed)
        reduce(program.outputs[k], layout.places[k].first * stride_, plan.first_results[k]);
    }
    queue_.flush();
  }

  /// Waits for the device, and adds this piece's share to each output.
  void finish(const RowProgram& program, double* results) {
    Plan& plan = plan_for(program);
    queue_.read(results_, 0, plan.results);
    for (std::size_t k = 0; k < program.outputs.size(); ++k) {
      const Output& output = program.outputs[k];
      const RowKernel::Place place = plan.layout.places[k];
      const double* from = plan.results.data() + plan.first_results[k];
      const std::span<double> to(results + output.first_result, output.size(data_));
      if (output.kind == Output::Kind::by_row) {
        queue_.read(work_, place.first * stride_, to.subspan(first_, rows_));
      } else if (place.is_summed && is_symmetric(output)) {
        add_lower_triangle(from, plan.parts, data_.variables[output.left].inputs, to);
      } else if (place.is_summed) {
        add_sums(from, plan.parts, to);
      } else if (const Segments* segments = segments_of(output)) {
        for (std::size_t i = 0; i < segments->inputs.size(); ++i) to[segments->inputs[i]] += from[i];
      } else if (const std::size_t parts = parts_of(output); parts > 0) {
        add_sums(from, parts, to);
      } else {
        for (std::size_t i = 0; i < to.size(); ++i) to[i] += from[i];  // CLBlast's products come back whole.
      }
    }
  }

 private:
  /// How one program runs on this piece.
  struct Plan {
    RowKernel layout;
    cl::Kernel kernel;
    std::size_t items = 0;                   ///< Work-items in a launch.
    std::size_t parts = 0;                   ///< In which each of the kernel's sums comes back.
    std::vector<std::size_t> first_results;  ///< By output.
    std::size_t result_count = 0;
    std::vector<double> results;
  };

  /// What add_columns() multiplies each column by.
  struct Factors {
    cl_long weights = -1;  ///< Where they start among the work columns, if there are any.
    /// Each of so many columns of the same matrix in turn, from this element.
    std::size_t partners = 0, first_partner = 0;
  };

  [[nodiscard]] std::size_t shares_an_item() const { return queue_.lanes * (queue_.is_single ? 2 : 1); }

  void sort_into_segments(std::span<const std::uint32_t> index, Segments& segments) {
    // An input that many rows read gets several segments, so that no work-item keeps the others waiting.
    constexpr std::size_t least_worth_an_item = 256;
    constexpr std::size_t items_to_fill_a_device = 2048;
    const std::size_t longest = std::max(least_worth_an_item, rows_ / items_to_fill_a_device);
    std::vector<std::uint32_t> order(rows_);
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::uint32_t row) { return index[row]; });
    std::vector<std::uint32_t> starts;
    for (std::uint32_t i = 0; i < rows_; ++i) {
      if (i > 0 && index[order[i]] == segments.inputs.back() && i - starts.back() < longest) continue;
      starts.push_back(i);
      segments.inputs.push_back(index[order[i]]);
    }
    starts.push_back(rows_);
    for (const auto& [array, values] : {std::pair{&segments.order, &order}, std::pair{&segments.starts, &starts}}) {
      queue_.reserve(*array, values->size() * sizeof(std::uint32_t));
      queue_.write_bytes(*array, 0, values->data(), values->size() * sizeof(std::uint32_t));
    }
  }

  [[nodiscard]] DeviceMatrix matrix_of(const RowVariable& variable, bool transposed = false) const {
    return {columns_, variable.source * stride_, stride_, transposed};
  }

  [[nodiscard]] const Segments* segments_of(const Output& output) const {
    if (output.kind == Output::Kind::total) return nullptr;
    const RowVariable& variable = data_.variables[output.left];
    return variable.kind == RowVariable::Kind::gathered ? &segments_[variable.source] : nullptr;
  }

  /// Enough work-groups to fill the device, if the columns are long enough for them.
  [[nodiscard]] std::size_t parts_for(std::size_t rows, std::size_t columns) const {
    constexpr std::size_t least_rows_an_item = 16;
    constexpr std::size_t groups_a_unit = 4;
    const std::size_t with_enough_rows = rows / (least_rows_an_item * queue_.group_size);
    const std::size_t to_fill_device = groups_a_unit * queue_.compute_units / std::max<std::size_t>(columns, 1);
    return std::max<std::size_t>(1, std::min(with_enough_rows, to_fill_device));
  }

  /// For an output that the kernel does not add up; 0 if CLBlast computes it.
  [[nodiscard]] std::size_t parts_of(const Output& output) const {
    // CLBlast's transposed GEMV has one work-item a column, so it needs many columns to fill a device.
    const std::size_t columns_for_gemv = queue_.is_gpu ? 128 * queue_.compute_units : 512;
    const std::size_t columns = output.size(data_);
    const bool is_for_library = output.kind == Output::Kind::cross
                                    ? data_.variables[output.left].is_wide() || data_.variables[output.right].is_wide()
                                    : columns >= columns_for_gemv;
    return is_for_library ? 0 : parts_for(rows_, columns);
  }

  Plan& plan_for(const RowProgram& program) {
    if (const auto known = plans_.find(&program); known != plans_.end()) return known->second;
    Plan plan{RowKernel(program, data_, queue_.lanes, !queue_.is_gpu)};
    // Of all sums together: each work-item stores one of each.
    const std::size_t most_shares = std::min<std::size_t>(1 << 22, queue_.most_reals / shares_an_item());
    const std::size_t groups_a_unit = queue_.is_gpu ? 12 : 8;  // Some can run while others wait for memory.
    const std::size_t groups =
        std::min({queue_.compute_units * groups_a_unit, stride_ / queue_.lanes / queue_.group_size,
                  most_shares / queue_.group_size / (plan.layout.sums + 1)});
    plan.items = std::max<std::size_t>(groups, 1) * queue_.group_size;
    plan.parts = parts_for(plan.items, plan.layout.sums);
    std::size_t count = numbers_a_part * plan.parts * plan.layout.sums;
    for (std::size_t k = 0; k < program.outputs.size(); ++k) {
      const Output& output = program.outputs[k];
      const auto [is_summed, first] = plan.layout.places[k];
      plan.first_results.push_back(is_summed ? numbers_a_part * plan.parts * first : count);
      if (is_summed || output.kind == Output::Kind::by_row) continue;
      const Segments* segments = segments_of(output);
      count += segments != nullptr ? segments->inputs.size()
                                   : output.size(data_) * std::max<std::size_t>(numbers_a_part * parts_of(output), 1);
    }
    plan.result_count = count;
    return plans_.emplace(&program, std::move(plan)).first->second;
  }

  void add_columns(DeviceMatrix matrix, std::size_t rows, std::size_t columns, std::size_t parts, Factors factors,
                   std::size_t first_result) {
    cl::Kernel& kernel = queue_.reduction("column_sums");
    const std::size_t groups = columns * std::max<std::size_t>(factors.partners, 1) * parts;
    queue_.launch(kernel, groups * queue_.group_size_of(kernel), matrix.array, as_long(matrix.first),
                  as_long(matrix.stride), as_int(rows), as_int(parts), work_, factors.weights, as_int(factors.partners),
                  as_long(factors.first_partner), results_, as_int(first_result));
  }

  /// Adds up an output whose step lies in the work columns from `weights`.
  void reduce(const Output& output, std::size_t weights, std::size_t first_result) {
    if (output.kind == Output::Kind::by_row) return;
    if (output.kind == Output::Kind::total)
      return add_columns({work_, weights, stride_}, rows_, 1, parts_of(output), {}, first_result);
    const RowVariable& left = data_.variables[output.left];
    if (const Segments* segments = segments_of(output)) {
      return queue_.launch(queue_.reduction("segment_sums"), segments->inputs.size(), work_, as_long(weights),
                           segments->order, segments->starts, as_int(segments->inputs.size()), results_,
                           as_int(first_result));
    }
    if (parts_of(output) > 0) {
      Factors factors{as_long(weights)};
      if (output.kind == Output::Kind::cross) {
        factors.partners = data_.variables[output.right].inputs;
        factors.first_partner = matrix_of(data_.variables[output.right]).first;
      }
      return add_columns(matrix_of(left), rows_, left.inputs, parts_of(output), factors, first_result);
    }
    if (output.kind == Output::Kind::slopes)
      return queue_.multiply_vector(rows_, left.inputs, matrix_of(left, true), {work_, weights, 1},
                                    {results_, first_result, 1});

    const RowVariable& right = data_.variables[output.right];
    constexpr std::size_t most_weighed = 1 << 26;  // Numbers in the weighted copy of a block of rows.
    const std::size_t room = std::min(queue_.most_reals / 2, most_weighed);
    const std::size_t block = std::min(rows_, std::max<std::size_t>(1, room / left.inputs));
    queue_.reserve(weighed_, block * left.inputs * queue_.real_bytes);
    for (std::size_t row = 0; row < rows_; row += block) {
      const std::size_t rows = std::min(block, rows_ - row);
      queue_.launch(queue_.reduction("weigh_rows"), rows * left.inputs, columns_, as_long(left.source * stride_ + row),
                    as_long(stride_), as_int(rows), as_int(rows * left.inputs), work_, as_long(weights + row),
                    weighed_);
      queue_.multiply(right.inputs, rows, left.inputs, {columns_, right.source * stride_ + row, stride_, true},
                      {weighed_, 0, rows}, row == 0 ? 0 : 1, {results_, first_result, right.inputs});
    }
  }

  OpenClQueue& queue_;
  const RowData& data_;
  std::size_t first_, rows_, stride_;
  DeviceArray inputs_, columns_, indices_, work_, shares_, weighed_, results_;
  std::vector<Segments> segments_;  ///< By index list.
  std::map<const RowProgram*, Plan> plans_;
};

class DeviceRows final : public ResidentRows {
 public:
  DeviceRows(const RowData& data, std::span<OpenClQueue> queues, std::string key)
      : data_(data), queues_(queues), key_(std::move(key)) {
    constexpr std::size_t room_for_work = 32;  // Columns.
    const std::size_t share = round_up((data.rows + queues.size() - 1) / queues.size(), RowData::alignment);
    std::size_t first = 0;
    for (OpenClQueue& queue : queues) {
      const std::size_t width = std::max({data.column_count, data.indices.size(), room_for_work});
      const std::size_t most =
          std::max<std::size_t>(queue.most_reals / width / RowData::alignment, 1) * RowData::alignment;
      for (const std::size_t end = std::min(data.rows, first + share); first < end; first = std::min(end, first + most))
        pieces_.emplace_back(queue, data, first, std::min(most, end - first));
    }
  }

  [[nodiscard]] bool can_run(const RowProgram& program) override {
    return std::ranges::all_of(pieces_, [&](Piece& piece) { return piece.can_run(program); });
  }

  Traffic run(const RowProgram& program, const double* inputs, double* results) override {
    return naming_faults(key_, "a fused sum", [&] {
      for (Piece& piece : pieces_) piece.start(program, inputs);
      for (const Output& output : program.outputs) std::fill_n(results + output.first_result, output.size(data_), 0.0);
      for (Piece& piece : pieces_) piece.finish(program, results);
      return take_traffic(queues_);
    });
  }

 private:
  const RowData& data_;
  std::span<OpenClQueue> queues_;
  std::string key_;
  std::deque<Piece> pieces_;
};

}  // namespace

std::unique_ptr<ResidentRows> load_on_devices(const RowData& data, std::span<OpenClQueue> queues,
                                              const std::string& key) {
  return std::make_unique<DeviceRows>(data, queues, key);
}

Traffic take_traffic(std::span<OpenClQueue> queues) {
  Traffic total;
  for (OpenClQueue& queue : queues) total += std::exchange(queue.traffic, {});
  return total;
}

}  // namespace admb
