#include "admb/graph/program.hpp"

#include <algorithm>

#include "admb/graph/graph.hpp"
#include "admb/graph/resident_work.hpp"
#include "admb/tape/values_only.hpp"

namespace admb {

Program::Program(const Tape& recording, std::size_t inputs, Cell output, const std::vector<bool>& keeps_guard,
                 std::size_t least_rows, const Loops* loops, const ReadValues* read_values) {
  Graph graph(recording, inputs, output, keeps_guard,
              {.least_rows = least_rows, .loops = loops, .read_values = read_values});
  gather_sums(graph);
  fuse_rows(graph, least_rows);
  output_ = schedule(graph, tape_);
  resident_work_ = std::move(graph.resident_work);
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

double Program::resident_gradient_time() const {
  double total = 0;
  for (const auto& work : resident_work_) total += work->gradient_time();
  return total;
}

double Program::resident_hessian_time() const {
  double total = 0;
  for (const auto& work : resident_work_) total += work->hessian_time();
  return total;
}

}  // namespace admb
