#include "admb/device/opencl/opencl_arrays.hpp"

#include <algorithm>
#include <cstring>
#include <optional>
#include <tuple>
#include <utility>

#include "admb/device/opencl/opencl_long_groups.hpp"
#include "admb/device/opencl/opencl_source.hpp"

namespace admb {
namespace {

using Kind = RowOperation::Kind;
using Operand = ArrayProgram::Operand;
using Step = ArrayProgram::Step;

/// One side of a product: a matrix that lies row after row, `width` wide, perhaps to be used transposed.
struct Factor {
  DevicePlace place;
  std::size_t width;
  bool transposed = false;

  [[nodiscard]] cl_long2 steps() const {
    const auto down = static_cast<cl_long>(width);
    return {{transposed ? 1 : down, transposed ? down : 1}};
  }
  /// CLBlast's matrices lie column after column, so it sees the transpose.
  [[nodiscard]] DeviceMatrix for_library() const {
    return {place.array, static_cast<std::size_t>(place.first), width, transposed};
  }
};

std::vector<std::uint32_t> groups_by_row(const RowOperation& operation) {
  std::vector<std::uint32_t> groups(operation.rows);
  for (std::uint32_t g = 0; g < operation.result_rows(); ++g) {
    for (std::size_t k = operation.start(g); k < operation.start(g + 1); ++k) groups[operation.member(k)] = g;
  }
  return groups;
}

/// Whether one work-item would loop for so long that a display's watchdog might reset the device.
bool has_long_loop(const Step& step) {
  constexpr std::size_t longest_loop = 1 << 18;
  const auto* operation = std::get_if<RowOperation>(&step.work);
  if (operation == nullptr) return false;
  if (operation->kind == Kind::normalize || operation->kind == Kind::normalize_with_log)
    return operation->columns > longest_loop;
  if (operation->kind != Kind::select_columns || operation->picks.size() <= longest_loop) return false;
  std::vector<std::uint32_t> copies(operation->columns);
  for (const std::uint32_t pick : operation->picks) ++copies[pick];
  return std::ranges::max(copies) > longest_loop;
}

class DeviceArrays final : public ResidentArrays {
 public:
  DeviceArrays(const ArrayProgram& program, OpenClQueue& queue, std::string key)
      : program_(program), queue_(queue), key_(std::move(key)) {
    queue.reserve(values_, program.value_count * queue.real_bytes);
    queue.write(values_, 0, program.first_values);
    queue.reserve(constants_, program.constant_count() * queue.real_bytes);
    std::size_t first = 0;
    for (const std::span<const double> part : program.constants)
      queue.write(constants_, std::exchange(first, first + part.size()), part);
    const bool has_reverse = !program.first_values.empty();
    for (const Step& step : program.steps) {
      const auto* operation = std::get_if<RowOperation>(&step.work);
      if (operation == nullptr || operation->kind > Kind::select_columns) continue;
      Lists& lists = lists_[operation];
      if (operation->is_grouped()) {
        lists.segments.emplace(queue, *operation);
        if (operation->kind == Kind::median || (has_reverse && operation->kind > Kind::mean))
          lists.long_groups.emplace(queue, *operation, *lists.segments);
        if (has_reverse && operation->kind <= Kind::mean) lists.by_row = send_list(queue, groups_by_row(*operation));
      } else {
        lists.by_row = send_list(queue, operation->picks);
        if (has_reverse) lists.segments.emplace(queue, operation->picks);
      }
    }
  }

  [[nodiscard]] bool holds(std::span<const double> inputs) const override {
    return inputs_ && (inputs.empty() || std::memcmp(inputs_->data(), inputs.data(), inputs.size_bytes()) == 0);
  }

  Traffic compute(std::span<const double> inputs) override {
    return counted([&] {
      inputs_.emplace(inputs.begin(), inputs.end());
      queue_.write(values_, program_.first_input, inputs);
      for (const Step& step : program_.steps) std::visit([&](const auto& work) { forward(work, step); }, step.work);
      queue_.finish();
    });
  }

  Traffic read(std::size_t first, std::span<double> values) override {
    return counted([&] { queue_.read(values_, first, values); });
  }

  Traffic reverse(std::size_t first, std::span<const double> weights, std::span<double> slopes) override {
    return counted([&] {
      queue_.reserve(adjoints_, program_.value_count * queue_.real_bytes);
      queue_.clear(adjoints_, 0, program_.value_count);
      queue_.write(adjoints_, first, weights);
      for (auto step = program_.steps.rbegin(); step != program_.steps.rend(); ++step)
        std::visit([&](const auto& work) { backward(work, *step); }, step->work);
      queue_.read(adjoints_, program_.first_input, slopes);
    });
  }

 private:
  /// What a step's kernels need besides its operands.
  struct Lists {
    std::optional<RowSegments> segments;
    std::optional<LongGroups> long_groups;
    DeviceArray by_row;  ///< The picks of a selection, or the group of each row.
  };

  template <class Work>
  Traffic counted(const Work& work) {
    naming_faults(key_, "row operations", work);
    return std::exchange(queue_.traffic, {});
  }

  [[nodiscard]] DevicePlace place_of(Operand operand) const {
    return {operand.is_constant ? constants_ : values_, static_cast<cl_long>(operand.first)};
  }
  [[nodiscard]] DevicePlace value(std::size_t first) const { return {values_, static_cast<cl_long>(first)}; }
  [[nodiscard]] DevicePlace adjoint(std::size_t first) const { return {adjoints_, static_cast<cl_long>(first)}; }
  DevicePlace spare(std::size_t count) {
    queue_.reserve(spare_, count * queue_.real_bytes);
    return {spare_, 0};
  }

  /// A place is two of a kernel's arguments, a size is a long, and a double is a real.
  template <class T>
  auto arguments_of(const T& argument) const {
    if constexpr (std::is_same_v<T, DevicePlace>) {
      return std::tuple<const DeviceArray&, cl_long>(argument.array, argument.first);
    } else if constexpr (std::is_same_v<T, std::size_t>) {
      return std::tuple(static_cast<cl_long>(argument));
    } else if constexpr (std::is_same_v<T, double>) {
      return std::tuple(OpenClQueue::Real{argument, queue_.is_single});
    } else {
      return std::tie(argument);
    }
  }
  template <class... Arguments>
  void launch(cl::Kernel& kernel, std::size_t count, const Arguments&... arguments) {
    std::apply([&](const auto&... each) { queue_.launch(kernel, count, each...); },
               std::tuple_cat(arguments_of(count), arguments_of(arguments)...));
  }
  template <class... Arguments>
  void launch(const char* name, std::size_t count, const Arguments&... arguments) {
    launch(queue_.row_operation(name), count, arguments...);
  }

  /// All of so many rows, as one segment.
  RowSegments& whole(std::size_t rows) {
    return wholes_.try_emplace(rows, queue_, RowOperation{.kind = Kind::sum, .rows = rows, .block = rows})
        .first->second;
  }

  RowSegments& segments_of(const RowOperation& operation) { return lists_.at(&operation).segments.value(); }
  LongGroups& long_groups_of(const RowOperation& operation) { return lists_.at(&operation).long_groups.value(); }
  const DeviceArray& list_of(const RowOperation& operation) { return lists_.at(&operation).by_row; }

  void run_formula(const RowProgram& formula, const ArrayProgram::Elements& work, const Step& step, DevicePlace weights,
                   bool adds, DevicePlace to) {
    cl::Kernel& kernel = formulas_[&formula];
    if (kernel() == nullptr)
      kernel = queue_.kernel(elements_source(formula), "elements", 1, OpenClQueue::Keep::on_disk);
    const auto& [a, b, c] = step.operands;
    const cl_int4 steps{{a.is_shared ? 0 : 1, b.is_shared ? 0 : 1, c.is_shared ? 0 : 1, work.is_summed ? 0 : 1}};
    launch(kernel, work.count, place_of(a), place_of(b), place_of(c), weights, steps, adds ? 1 : 0, to);
  }

  void forward(const ArrayProgram::Elements& work, const Step& step) {
    run_formula(work.value, work, step, {none_, 0}, false, work.is_summed ? spare(work.count) : value(step.result));
    if (work.is_summed) whole(work.count).fold(Kind::sum, 1, spare(work.count), value(step.result));
  }

  /// One operand at a time, since they may overlap.
  void backward(const ArrayProgram::Elements& work, const Step& step) {
    for (std::size_t i = 0; i < work.slopes.size(); ++i) {
      const Operand operand = step.operands.at(i);
      if (operand.is_constant) continue;
      run_formula(work.slopes[i], work, step, adjoint(step.result), !operand.is_shared,
                  operand.is_shared ? spare(work.count) : adjoint(operand.first));
      if (operand.is_shared) whole(work.count).add_sums(1, spare(work.count), adjoint(operand.first));
    }
  }

  void multiply(ArrayProgram::Product shape, const Factor& a, const Factor& b, bool adds, DevicePlace to) {
    constexpr std::size_t wide = 64;  // In each of the three sizes, for CLBlast to be faster.
    // Otherwise each result is summed in parts, one a work-item.
    constexpr std::size_t least_depth = 256;       // Terms that are worth a work-item.
    constexpr std::size_t enough_items = 1 << 18;  // To fill any device.
    const auto [rows, inner, columns] = shape;
    const std::size_t size = rows * columns;
    if (std::min({rows, inner, columns}) >= wide) {
      return queue_.multiply(columns, inner, rows, b.for_library(), a.for_library(), adds ? 1 : 0,
                             Factor{to, columns}.for_library());
    }
    const std::size_t most_parts = std::min(enough_items / size + 1, queue_.most_reals / size);
    const std::size_t depth = std::max(least_depth, inner / most_parts + 1);
    const std::size_t parts = std::max<std::size_t>((inner + depth - 1) / depth, 1);
    launch("multiply_parts", parts * size, size, columns, inner, depth, a.place, a.steps(), b.place, b.steps(),
           adds && parts == 1 ? 1 : 0, parts == 1 ? to : spare(parts * size));
    if (parts > 1 && adds) whole(parts).add_sums(size, spare(parts * size), to);
    if (parts > 1 && !adds) whole(parts).fold(Kind::sum, size, spare(parts * size), to);
  }

  void forward(const ArrayProgram::Product& work, const Step& step) {
    multiply(work, {place_of(step.operands[0]), work.inner}, {place_of(step.operands[1]), work.columns}, false,
             value(step.result));
  }

  void backward(const ArrayProgram::Product& work, const Step& step) {
    const auto& [a, b, unused] = step.operands;
    const Factor weights{adjoint(step.result), work.columns};
    if (!a.is_constant)
      multiply({work.rows, work.columns, work.inner}, weights, {place_of(b), work.columns, true}, true,
               adjoint(a.first));
    if (!b.is_constant)
      multiply({work.inner, work.rows, work.columns}, {place_of(a), work.inner, true}, weights, true, adjoint(b.first));
  }

  void forward(const RowOperation& work, const Step& step) {
    const DevicePlace m = place_of(step.operands[0]);
    const DevicePlace to = value(step.result);
    const std::size_t size = work.result_size();
    switch (work.kind) {
      case Kind::median:
        launch("group_medians", size, work.columns, LongGroups::longest_for_one_item, m, segments_of(work).members,
               segments_of(work).starts, to);
        return long_groups_of(work).find_medians(m, to);
      case Kind::select_rows:
        return launch("select_rows", size, work.columns, m, list_of(work), to);
      case Kind::select_columns:
        return launch("select_columns", size, work.columns, work.result_columns(), m, list_of(work), to);
      case Kind::ensure_nonzero:
        return launch("ensure_nonzero", size, work.number, m, to);
      case Kind::normalize:
      case Kind::normalize_with_log:
        return launch("normalize_rows", work.rows, work.columns, work.result_columns(), work.number, log_of_zero_row, m,
                      to);
      case Kind::lstm:
        return launch("lstm_cell", size / 2, work.columns / 5, m, place_of(step.operands[1]), to);
      default:
        return segments_of(work).fold(work.kind, work.columns, m, to);
    }
  }

  void backward(const RowOperation& work, const Step& step) {
    const auto& [m, w, unused] = step.operands;
    const DevicePlace weights = adjoint(step.result);
    switch (work.kind) {
      case Kind::sum:
      case Kind::mean:
        return launch("reverse_sums", work.m_size(), work.columns, m.first, list_of(work),
                      work.kind == Kind::mean ? segments_of(work).starts : none_, weights);
      case Kind::select_rows:
        return segments_of(work).add_sums(work.columns, weights, adjoint(m.first));
      case Kind::select_columns: {
        const RowSegments& copies = segments_of(work);
        return launch("reverse_columns", work.rows * copies.count, work.columns, work.result_columns(), copies.count,
                      m.first, copies.members, copies.starts, copies.targets, weights);
      }
      case Kind::ensure_nonzero:
        return launch("reverse_nonzero", work.m_size(), work.number, place_of(m), weights);
      case Kind::normalize:
      case Kind::normalize_with_log:
        return launch("reverse_normalize", work.rows, work.columns, work.result_columns(), work.number, place_of(m),
                      weights);
      case Kind::lstm: {
        const DeviceArray& shares = w.is_constant ? none_ : spare(work.rows * work.w_size()).array;
        launch("reverse_lstm", work.m_size() / 5, work.columns / 5, place_of(m), place_of(w), m.is_constant ? 0 : 1,
               shares, weights);
        if (!w.is_constant) whole(work.rows).add_sums(work.w_size(), {shares, 0}, adjoint(w.first));
        return;
      }
      default:
        launch("reverse_picked", work.result_size(), work.columns, LongGroups::longest_for_one_item,
               static_cast<int>(work.kind), place_of(m), segments_of(work).members, segments_of(work).starts, weights);
        return long_groups_of(work).pass_back(place_of(m), weights);
    }
  }

  const ArrayProgram& program_;
  OpenClQueue& queue_;
  std::string key_;
  DeviceArray values_, constants_, adjoints_, spare_, none_;
  std::optional<std::vector<double>> inputs_;  ///< Those that the values were computed from.
  std::map<const RowOperation*, Lists> lists_;
  std::map<std::size_t, RowSegments> wholes_;
  std::map<const RowProgram*, cl::Kernel> formulas_;
};

}  // namespace

std::unique_ptr<ResidentArrays> hold_on_device(const ArrayProgram& program, OpenClQueue& queue,
                                               const std::string& key) {
  if (std::max(program.value_count, program.constant_count()) > queue.most_reals) return nullptr;
  if (std::ranges::any_of(program.steps, has_long_loop)) return nullptr;
  return std::make_unique<DeviceArrays>(program, queue, key);
}

}  // namespace admb
