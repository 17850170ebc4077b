#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>

#include "admb/sparse/orderings.hpp"

namespace admb {

std::vector<Index> minimum_degree_order(const Adjacency& graph) {
  const Index size = graph.size();
  Eigen::SparseMatrix<float> lower(size, size);
  lower.reserve(static_cast<Eigen::Index>(size + graph.neighbours.size() / 2));
  std::vector<Index> rows;
  for (Index column = 0; column < size; ++column) {
    rows.assign(1, column);
    std::ranges::copy_if(graph.of(column), std::back_inserter(rows), [&](Index row) { return row > column; });
    std::ranges::sort(rows);
    lower.startVec(column);
    for (const Index row : rows) lower.insertBack(row, column) = 1;
  }
  lower.finalize();
  Eigen::AMDOrdering<int>::PermutationType order;
  Eigen::AMDOrdering<int>()(lower.selfadjointView<Eigen::Lower>(), order);
  return {order.indices().begin(), order.indices().end()};
}

}  // namespace admb
