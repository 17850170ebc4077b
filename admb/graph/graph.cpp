#include "admb/graph/graph.hpp"

#include <algorithm>

#include "admb/graph/resident_work.hpp"

namespace admb {

Graph::~Graph() = default;

std::uint16_t Graph::number_of(const Kernel& kernel) {
  auto known = std::ranges::find(kernels, &kernel);
  if (known == kernels.end()) known = kernels.insert(known, &kernel);
  return static_cast<std::uint16_t>(known - kernels.begin());
}

Index Graph::add_list(std::span<const Ref> refs) {
  lists.insert(lists.end(), refs.begin(), refs.end());
  return checked(lists.size()) - refs.size();
}

Ref Graph::add_resident(std::unique_ptr<ResidentWork> work, std::span<const Ref> inputs) {
  const Index number = checked(resident_work.size());
  resident_work.push_back(std::move(work));
  return add({Node::Kind::resident, {}, 0, {add_list(inputs), checked(inputs.size()), number}});
}

Node Graph::make_sum(std::span<const Ref> terms, std::span<const double> coefficients) {
  constants.insert(constants.end(), coefficients.begin(), coefficients.end());
  const Index count = checked(terms.size());
  return {Node::Kind::sum, {}, Node::in_graph, {add_list(terms), count, checked(constants.size()) - count}};
}

std::vector<Index> Graph::count_uses() const {
  std::vector<Index> uses;
  reserve(uses, nodes.size());
  uses.resize(nodes.size());
  uses[root] = 1;
  // Most nodes come after their operands, so going down reads memory in order. The others are caught up with.
  std::vector<Ref> waiting;
  for (Ref next = root + 1; next-- > 0;) {
    if (uses[next] == 0) continue;
    for (Ref user = next;; waiting.pop_back()) {
      for (const Ref operand : operands(user)) {
        if (!is_constant(operand) && uses[operand]++ == 0 && operand > next) waiting.push_back(operand);
      }
      if (waiting.empty()) break;
      user = waiting.back();
    }
  }
  return uses;
}

}  // namespace admb
