#include "admb/tools/bench/workloads.hpp"

#include <fvar.hpp>
#include <numeric>
#include <random>

#include "admb/device/dispatch.hpp"
#include "admb/graph/program.hpp"
#include "admb/graph/row_formula.hpp"
#include "admb/kernels/builtin_kernels.hpp"
#include "admb/objective/objective.hpp"

namespace admb::bench {
namespace {

using Output = RowProgram::Output;

/// A RowProgram on columns that `fill` gives one row of.
class RowTask final : public Task {
 public:
  RowTask(std::size_t rows, std::size_t columns, const std::function<void(std::mt19937&, std::vector<double>&)>& fill) {
    data.allocate(rows, columns, 0);
    numbers_read = rows * columns;
    std::mt19937 random(1);
    for (std::size_t i = 0; i < std::min(rows, period); ++i) fill(random, distinct_.emplace_back(columns));
    for (std::size_t j = 0; j < columns; ++j) {
      for (std::size_t i = 0; i < data.stride; ++i) data.column(j)[i] = distinct_[std::min(i, rows - 1) % period][j];
    }
  }

  std::uint32_t add_variable(RowVariable::Kind kind, std::uint32_t count, double value) {
    data.variables.push_back({kind, static_cast<std::uint32_t>(inputs.size()), count, 0});
    inputs.resize(data.input_count += count, value);
    return static_cast<std::uint32_t>(data.variables.size() - 1);
  }

  /// `terms` gives what one row adds to each result.
  void finish(std::vector<Output> outputs,
              const std::function<void(const std::vector<double>&, std::vector<double>&)>& terms) {
    std::size_t count = 0;
    for (Output& output : outputs) output.first_result = std::exchange(count, count + output.size(data));
    program_ = formula.program(std::move(outputs));
    program_.result_count = count;
    for (std::vector<double>* each : {&results_, &expected, &scales}) each->resize(count);
    std::vector<double> added(count);
    for (std::size_t i = 0; i < distinct_.size(); ++i) {
      const std::size_t times = (data.rows - i + period - 1) / period;
      terms(distinct_[i], added);
      for (std::size_t k = 0; k < count; ++k) {
        expected[k] += static_cast<double>(times) * added[k];
        scales[k] += static_cast<double>(times) * (std::fabs(added[k]) + 1);
      }
    }
  }

  void run() override { rows_.run(program_, inputs.data(), results_.data()); }
  [[nodiscard]] bool is_verified(double tolerance) override { return agrees(results_, tolerance); }

  RowData data;
  RowFormula formula;
  std::vector<double> inputs;

 private:
  std::vector<std::vector<double>> distinct_;
  RowProgram program_;
  dispatch::Rows rows_{data};
  std::vector<double> results_;
};

void fill_uniform(std::mt19937& random, std::vector<double>& row) {
  for (double& x : row) x = 2 * uniform(random) - 1;
}

/// The sum of a density and of its first partials, with every argument a column.
std::unique_ptr<Task> density(const Kernel& kernel, std::size_t rows) {
  auto task = std::make_unique<RowTask>(rows, kernel.arity, [&](std::mt19937& random, std::vector<double>& row) {
    for (int i = 0; i < kernel.arity; ++i) {
      const Domain domain = kernel.parameters.at(i).domain;
      row[i] = 0.5 + 20 * uniform(random) +
               (domain == Domain::from_one              ? 1
                : domain == Domain::from_first_argument ? row[0]
                                                        : 0);
      if (domain == Domain::probability || domain == Domain::open_probability) row[i] /= 21;
    }
  });
  const int first = kernel.arity > 1 ? 1 : 0;
  std::vector<Symbol> arguments(kernel.arity);
  for (int i = 0; i < kernel.arity; ++i) {
    arguments[i] = task->formula.column(i);
    if (i >= first)
      arguments[i] =
          apply(Op::add, arguments[i], task->formula.variable(task->add_variable(RowVariable::Kind::shared, 1, 0)));
  }
  const Symbol value = task->formula.call(kernel, arguments);
  std::vector<Output> outputs{{Output::Kind::total, value.step}};
  for (const Symbol& slope : task->formula.gradient(value, task->data.variables.size()))
    outputs.push_back({Output::Kind::total, slope.step});
  task->finish(outputs, [&](const std::vector<double>& row, std::vector<double>& terms) {
    std::array<double, most_coefficients> jet{};
    kernel.evaluate_one(1, row.data(), jet.data());
    terms[0] = jet[0];
    std::copy(&jet.at(1 + first), &jet.at(1 + kernel.arity), terms.begin() + 1);
  });
  return task;
}

/// X has `width` columns, and one more holds r or the diagonal of W. The total of X*b is weighted by r, so that no
/// vector need come back.
std::unique_ptr<Task> product(Output::Kind kind, std::uint32_t width, std::size_t rows) {
  auto task = std::make_unique<RowTask>(rows, width + 1, fill_uniform);
  const std::uint32_t x = task->add_variable(RowVariable::Kind::linear, width, 0);
  for (std::uint32_t j = 0; j < width; ++j) task->inputs[j] = std::cos(j);
  Symbol weight = task->formula.column(width);
  if (kind == Output::Kind::total) weight = apply(Op::multiply, weight, task->formula.variable(x));
  task->finish({{kind, weight.step, x, x}}, [&](const std::vector<double>& row, std::vector<double>& terms) {
    terms[0] = 0;
    for (std::size_t i = 0; i < width; ++i) {
      if (kind == Output::Kind::total) terms[0] += row[width] * row[i] * task->inputs[i];
      if (kind == Output::Kind::slopes) terms[i] = row[width] * row[i];
      for (std::size_t j = 0; kind == Output::Kind::cross && j <= i; ++j)
        terms[i * width + j] = row[width] * row[i] * row[j];
    }
  });
  for (std::size_t at = 0; kind == Output::Kind::cross && at < task->scales.size(); ++at) {
    if (at % width > at / width) task->scales[at] = HUGE_VAL;  // Only the lower triangle is promised.
  }
  return task;
}

/// A negative binomial regression on ten covariates, as in benchmarks/. The reference is the model's own code.
class Regression final : public Task {
 public:
  Regression(std::size_t rows, bool as_loop)
      : x_(Vector::LinSpaced(covariates + 1, 0.9, -0.2)), results_(covariates + 2) {
    const dmatrix design(1, rows, 1, covariates);
    const dvector counts(1, rows);
    std::mt19937 random(1);
    design.generate([&] { return 2 * uniform(random) - 1; });
    counts.generate([&] { return std::floor(-5 * std::log(uniform(random))); });
    for (const dvector& row : design) row(1) = 1;
    numbers_read = rows * covariates;  // The counts, and all columns but the constant one.

    Objective objective([&](std::span<Cell> inputs) {
      const dvar_vector beta(1, covariates);
      std::copy_n(inputs.begin(), covariates, beta.begin());
      const dvariable spread = exp(dvariable(inputs.back()));
      if (!as_loop) return (-sum(log_negbinomial_size_density(counts, exp(design * beta), spread))).cell();
      const dvariable tau = 1.0 + spread;
      dvariable total;
      for (int i = 1; i <= counts.size(); ++i) total -= log_negbinomial_density(counts(i), exp(design(i) * beta), tau);
      return total.cell();
    });
    const Point reference = (dispatch::OnCpu(), objective.evaluate(x_));
    expected = {reference.f};
    expected.insert(expected.end(), reference.gradient.begin(), reference.gradient.end());
    scales.assign(expected.size(), reference.f);
    program_ = std::make_unique<Program>(tape, x_.size(), objective.output(), std::vector<bool>(), 1);
    tape.release();
  }

  void run() override { results_[0] = program_->run({x_.data(), covariates + 1}, std::span(results_).subspan(1)); }
  [[nodiscard]] bool is_verified(double tolerance) override { return agrees(results_, tolerance); }

 private:
  static constexpr int covariates = 10;
  Vector x_;
  std::unique_ptr<Program> program_;
  std::vector<double> results_;
};

}  // namespace

std::vector<Workload> workloads() {
  std::vector<Workload> all;
  for (const Kernel* kernel : kernels::all())
    all.push_back({kernel->name, [=](std::size_t rows) { return density(*kernel, rows); }});
  for (const auto& [name, kind] :
       {std::pair{"X*b", Output::Kind::total}, {"X'r", Output::Kind::slopes}, {"X'WX", Output::Kind::cross}}) {
    const Output::Kind which = kind;
    all.push_back({std::string(name) + " thin", [=](std::size_t rows) { return product(which, 10, rows); }});
    // As many numbers as a thin one.
    all.push_back(
        {std::string(name) + " wide", [=](std::size_t rows) { return product(which, 1000, (rows + 99) / 100); }});
  }
  all.push_back({"negbin_vector gradient", [](std::size_t rows) { return std::make_unique<Regression>(rows, false); }});
  all.push_back({"negbin_loop gradient", [](std::size_t rows) { return std::make_unique<Regression>(rows, true); }});
  std::ranges::move(row_workloads(), std::back_inserter(all));
  return all;
}

std::unique_ptr<Task> streaming(std::size_t rows) {
  constexpr std::uint32_t columns = 8;
  auto task = std::make_unique<RowTask>(rows, columns, fill_uniform);
  const Symbol total = task->formula.variable(task->add_variable(RowVariable::Kind::linear, columns, 1));
  task->finish({{Output::Kind::total, total.step}}, [](const std::vector<double>& row, std::vector<double>& terms) {
    terms[0] = std::accumulate(row.begin(), row.end(), 0.0);
  });
  return task;
}

}  // namespace admb::bench
