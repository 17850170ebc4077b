#include "admb/graph/program.hpp"

#include <algorithm>

#include "admb/graph/fused_sum.hpp"
#include "admb/graph/graph.hpp"
#include "admb/tape/values_only.hpp"

namespace admb {

Program::Program(const Tape& recording, std::size_t inputs, Cell output, const std::vector<bool>& keeps_guard,
                 std::size_t least_rows) {
  Graph graph(recording, inputs, output, keeps_guard, least_rows);
  gather_sums(graph);
  fuse_rows(graph, least_rows);
  output_ = schedule(graph, tape_);
  fused_sums_ = std::move(graph.fused_sums);
}

Program::~Program() = default;

double Program::run(std::span<const double> inputs, std::span<double> gradient) {
  std::ranges::copy(inputs, tape_.values() + 1);
  tape_.recompute();
  tape_.differentiate(tape_.cell(output_));
  std::copy_n(tape_.adjoints() + 1, gradient.size(), gradient.begin());
  return tape_.values()[output_];
}

double Program::value(std::span<const double> inputs) {
  std::ranges::copy(inputs, tape_.values() + 1);
  const ValuesOnly no_partials;
  tape_.recompute();
  return tape_.values()[output_];
}

double Program::fused_gradient_time() const {
  double total = 0;
  for (const auto& sum : fused_sums_) total += sum->gradient_time();
  return total;
}

double Program::fused_hessian_time() const {
  double total = 0;
  for (const auto& sum : fused_sums_) total += sum->hessian_time();
  return total;
}

}  // namespace admb
