#pragma once

#include "admb/sparse/pattern.hpp"

/// Orders of a graph's vertices in which a Cholesky factor fills in little.
namespace admb {

/// Eigen's approximate minimum degree.
[[nodiscard]] std::vector<Index> minimum_degree_order(const Adjacency& graph);

/// Nested dissection (George 1973): a small set of vertices that cuts the graph in two comes last, and each half is
/// ordered in the same way.
///
/// METIS does this too, but its orders took as much work on a mesh and 1.4 times as much on a lattice. It also reseeds
/// and draws from the C library's rand(), which a model may be using and which differs between platforms, and every
/// model would have to be handed out with its shared library.
[[nodiscard]] std::vector<Index> dissection_order(const Adjacency& graph);

}  // namespace admb
