#include "admb/device/opencl/opencl_source.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "opencl_sources.hpp"

namespace admb {
namespace {

using Code = RowProgram::Code;
using Output = RowProgram::Output;
using Words = std::vector<std::string>;
constexpr std::uint32_t none = RowProgram::none;

std::string library(int order, int variables, const std::set<std::string_view>& user_sources) {
  return fmt::format(
      "#define JET_ORDER {}\n#define JET_VARIABLES {}\n#define JET_UNROLL _Pragma(\"unroll\")\n{}\n#line 1\n{}\n",
      order, variables, opencl_sources::library, fmt::join(user_sources, "\n"));
}

/// As much of it as these calls need.
std::string library_for(std::span<const RowProgram::Call> calls) {
  int order = 0;
  int variables = 0;
  std::set<std::string_view> user_sources;
  for (const RowProgram::Call& call : calls) {
    order = std::max(order, call.order);
    variables = std::max(variables, call.kernel->arity - call.first_variable);
    user_sources.insert(call.kernel->source);
  }
  return calls.empty() ? "" : library(order, variables, user_sources);
}

std::string call_of(const Kernel& kernel, Words jets) {
  jets.resize(kernel.arity);
  for (int i = 0; i < kernel.arity; ++i) {
    if (kernel.parameters.at(i).is_data) jets[i] = "jet_value(" + jets[i] + ")";
  }
  return fmt::format("{}({})", kernel.name, fmt::join(jets, ", "));
}

std::string literal(double number) {
  if (std::isfinite(number)) return fmt::format("{:a}", number);
  return std::isnan(number) ? "NAN" : number > 0 ? "INFINITY" : "-INFINITY";
}

const char* formula_of(Code code) {
  switch (code) {
#define ADMB_CASE(name, ...) \
  case Code::name:           \
    return #__VA_ARGS__;
    ADMB_ROW_CASES
#undef ADMB_CASE
    default:
      return "";
  }
}

/// Step k is the variable vk, sum k is sums[k], and i counts vectors of rows.
class RowWriter {
 public:
  RowWriter(const RowProgram& program, const RowData& data, std::size_t lanes, RowKernel& kernel)
      : program_(program), data_(data), lanes_(lanes), kernel_(kernel) {
    for (std::uint32_t step = 0; step < program.steps.size(); ++step) add_step(step);
    kernel.work_columns = kernel.wide_variables.size();
    for (const Output& output : program.outputs) add_output(output);
  }

  [[nodiscard]] const std::string& body() const { return body_; }

  template <class Element>
  [[nodiscard]] std::string by_lane(const Element& element) const {
    Words elements;
    elements.reserve(lanes_);
    for (std::size_t lane = 0; lane < lanes_; ++lane) elements.push_back(element(lane));
    return fmt::format("(real)({})", fmt::join(elements, ", "));
  }

 private:
  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    ++kernel_.size;
    body_ += "    " + fmt::format(format, std::forward<Values>(values)...) + '\n';
  }

  static std::string column(std::size_t number) { return fmt::format("columns[{} * stride + i]", number); }

  std::string value_of(std::uint32_t number) {
    const RowVariable& variable = data_.variables[number];
    if (variable.kind == RowVariable::Kind::shared) return fmt::format("(real)(inputs[{}])", variable.first_input);
    if (variable.kind == RowVariable::Kind::gathered) {
      return by_lane([&](std::size_t lane) {
        return fmt::format("inputs[{} + indices[({} * stride + i) * LANES + {}]]", variable.first_input,
                           variable.source, lane);
      });
    }
    if (variable.is_wide()) {
      kernel_.wide_variables.push_back(number);
      return fmt::format("work[{} * stride + i]", kernel_.wide_variables.size() - 1);
    }
    kernel_.size += variable.inputs;
    Words terms;
    terms.reserve(variable.inputs);
    for (std::size_t j = 0; j < variable.inputs; ++j)
      terms.push_back(fmt::format("inputs[{}] * {}", variable.first_input + j, column(variable.source + j)));
    return fmt::format("{}", fmt::join(terms, " + "));
  }

  /// All calls share one type of jet, whose layout may be roomier than a call's own.
  static std::string coefficient_of(const RowProgram::Call& call, std::uint32_t step) {
    const JetLayout layout{call.order, call.kernel->arity - call.first_variable};
    const auto position = std::ranges::find(call.steps, step) - call.steps.begin();
    for (int k = 0; position > 0 && k < layout.variables; ++k) {
      if (position == JetLayout::first(k)) return fmt::format("JET_D1({})", k);
      for (int j = 0; j <= k; ++j) {
        if (position == layout.second(j, k)) return fmt::format("JET_D2({}, {})", j, k);
        for (int i = 0; i <= j; ++i) {
          if (position == layout.third(i, j, k)) return fmt::format("JET_D3({}, {}, {})", i, j, k);
        }
      }
    }
    return "0";
  }

  void add_step(std::uint32_t number) {
    const RowProgram::Step& step = program_.steps[number];
    if (step.code == Code::number) return line("const real v{} = (real)({});", number, literal(step.number));
    if (step.code == Code::column) return line("const real v{} = {};", number, column(step.source));
    if (step.code == Code::variable) return line("const real v{} = {};", number, value_of(step.source));
    Words operands;
    if (step.code != Code::call) {
      for (std::size_t k = 0; k < 3 && step.operands.at(k) != none; ++k)
        operands.push_back(fmt::format("{} = v{}", "abc"[k], step.operands.at(k)));
      return line("real v{0}; {{ const real {1}; v{0} = {2}; }}", number, fmt::join(operands, ", "),
                  formula_of(step.code));
    }
    const RowProgram::Call& call = program_.calls[step.source];
    if (step.source == calls_) {
      constexpr std::size_t size_of_call = 100;
      kernel_.size += size_of_call;
      for (int k = 0; k < call.kernel->arity; ++k)
        operands.push_back(fmt::format("jet_variable(v{}, {})", step.operands.at(k), k - call.first_variable));
      line("const jet call{} = {};", calls_++, call_of(*call.kernel, operands));
    }
    line("const real v{} = call{}.c[{}];", number, step.source, coefficient_of(call, number));
  }

  void add_to_sum(const std::string& term) { line("sums[{0}] = sum_plus(sums[{0}], {1});", kernel_.sums++, term); }

  /// Whether the kernel itself adds an output up. Each sum is a private variable that lives through the whole loop, and
  /// a compiler's time grows far faster than their number.
  [[nodiscard]] bool has_sums_for(const Output& output) const {
    constexpr std::size_t most_sums = 160;
    const auto is_thin = [&](std::uint32_t v) {
      return data_.variables[v].kind == RowVariable::Kind::linear && !data_.variables[v].is_wide();
    };
    const bool is_of_thin = output.kind == Output::Kind::total ||
                            (output.kind == Output::Kind::slopes && is_thin(output.left)) ||
                            (output.kind == Output::Kind::cross && is_thin(output.left) && is_thin(output.right));
    if (!is_of_thin) return false;
    std::size_t sums = output.size(data_);
    if (output.kind == Output::Kind::cross && output.left == output.right)
      sums = (sums + data_.variables[output.left].inputs) / 2;
    return kernel_.sums + sums <= most_sums;
  }

  void add_output(const Output& output) {
    const bool is_summed = has_sums_for(output);
    const std::string weight = fmt::format("w{}", kernel_.places.size());
    line("const real {} = choose(in_use, v{}, 0.0);", weight, output.step);
    kernel_.places.push_back({is_summed, is_summed ? kernel_.sums : kernel_.work_columns++});
    if (!is_summed) return line("work[{} * stride + i] = {};", kernel_.places.back().first, weight);
    if (output.kind == Output::Kind::total) return add_to_sum(weight);
    const RowVariable& left = data_.variables[output.left];
    for (std::size_t j = 0; j < left.inputs; ++j) {
      const std::string scaled = weight + " * " + column(left.source + j);
      if (output.kind == Output::Kind::slopes) add_to_sum(scaled);
      if (output.kind != Output::Kind::cross) continue;
      const RowVariable& right = data_.variables[output.right];
      for (std::size_t k = 0; k < (output.left == output.right ? j + 1 : right.inputs); ++k)
        add_to_sum(scaled + " * " + column(right.source + k));
    }
  }

  const RowProgram& program_;
  const RowData& data_;
  std::size_t lanes_;
  RowKernel& kernel_;
  std::string body_;
  std::uint32_t calls_ = 0;
};

/// The steps of a formula whose variables are the elements of an array, `inputs`.
std::string body_of(const RowProgram& formula) {
  RowData operands;
  for (std::uint32_t i = 0; i < most_kernel_arguments + most_coefficients; ++i)
    operands.variables.push_back({RowVariable::Kind::shared, i, 1, 0});
  RowKernel unused;
  const RowProgram steps{formula.steps, formula.calls};
  return RowWriter(steps, operands, 1, unused).body();
}

/// What one vector of a step's elements does in a sweep, in the words of sweeps.cl.
std::string sweep_case(const SweepProgram::Formula& formula, bool is_reverse) {
  const RowProgram& program = is_reverse ? formula.slopes : formula.results;
  Words inputs;
  for (std::size_t k = 0; k < formula.arity; ++k) inputs.push_back(fmt::format("OPERAND({})", k));
  for (std::size_t m = 0; is_reverse && m < formula.results.outputs.size(); ++m)
    inputs.push_back(fmt::format("TAKE_WEIGHT({})", m));
  std::string text = fmt::format("    const real inputs[] = {{{}}};\n{}", fmt::join(inputs, ", "), body_of(program));
  for (std::size_t m = 0; m < program.outputs.size(); ++m) {
    const Output& output = program.outputs[m];
    text += is_reverse ? fmt::format("    PASS_ON({}, v{});\n", output.left, output.step)
                       : fmt::format("    SET_RESULT({}, v{});\n", m, output.step);
  }
  return text;
}

}  // namespace

std::string sweep_source(std::span<const SweepProgram::Formula> formulas, bool is_reverse, std::size_t strip) {
  std::vector<RowProgram::Call> calls;
  std::string cases;
  for (std::size_t k = 0; k < formulas.size(); ++k) {
    std::ranges::copy((is_reverse ? formulas[k].slopes : formulas[k].results).calls, std::back_inserter(calls));
    cases += fmt::format("  if (step->formula == {}) EACH_VECTOR {{\n{}  }}\n", k, sweep_case(formulas[k], is_reverse));
  }
  return fmt::format("{}#define STRIP {}\n#define IS_REVERSE {:d}\n{}\nRUN_STEP {{\n{}}}\n", library_for(calls), strip,
                     is_reverse, opencl_sources::sweeps, cases);
}

std::string batch_source(const Batch& batch) {
  return fmt::format("#define FIRST_VARIABLE {}\n#define CALL(a, b, c) {}\n{}{}", batch.first_variable,
                     call_of(*batch.kernel, {"a", "b", "c"}),
                     library(batch.order, batch.layout().variables, {batch.kernel->source}), opencl_sources::batch);
}

std::string elements_source(const RowProgram& formula) {
  return fmt::format(
      R"({}
__kernel void elements(long count, __global const real* a, long a_at, __global const real* b, long b_at,
                       __global const real* c, long c_at, __global const real* weights, long weights_at, int4 steps,
                       int adds, __global real* to, long to_at) {{
  const long i = get_global_id(0);
  if (i >= count) return;
  const real inputs[3] = {{a[a_at + steps.x * i], b[b_at + steps.y * i], c[c_at + steps.z * i]}};
  const real weight = weights ? weights[weights_at + steps.w * i] : 1;
{}  const real result = weight == 0 ? 0 : weight * v{};
  to[to_at + i] = adds ? to[to_at + i] + result : result;
}}
)",
      library_for(formula.calls), body_of(formula), formula.outputs.at(0).step);
}

RowKernel::RowKernel(const RowProgram& program, const RowData& data, std::size_t lanes, bool in_blocks) {
  const RowWriter writer(program, data, lanes, *this);
  source = fmt::format(
      R"({library}{sums}
__kernel void rows(__global const scalar* restrict inputs, __global const real* restrict columns,
                   __global const uint* restrict indices, __global real* restrict work,
                   __global real* restrict shares, long stride, int row_count) {{
  const int count = (row_count + LANES - 1) / LANES;
  const int item = get_global_id(0);
  const int items = get_global_size(0);
  const int block = (count + items - 1) / items;
  running_sum sums[{sum_count} + 1];
  _Pragma("unroll") for (int k = 0; k < {sum_count}; ++k) sums[k] = empty_sum();
  for ({loop}) {{
    const condition in_use = {in_use};
{body}  }}
  _Pragma("unroll") for (int k = 0; k < {sum_count}; ++k) store_share(shares, k, sums[k]);
}}
)",
      fmt::arg("library", library_for(program.calls)), fmt::arg("sums", opencl_sources::sums),
      fmt::arg("sum_count", sums),
      fmt::arg("loop", in_blocks ? "int i = item * block; i < min(count, (item + 1) * block); ++i"
                                 : "int i = item; i < count; i += items"),
      fmt::arg("in_use", lanes == 1 ? "1" : writer.by_lane([](std::size_t lane) {
        return std::to_string(lane);
      }) + " < (real)(row_count - i * LANES)"),
      fmt::arg("body", writer.body()));
}

}  // namespace admb
