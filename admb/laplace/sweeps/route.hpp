#pragma once

#include <optional>

#include "admb/laplace/algebra.hpp"

namespace admb {

/// How an InnerProblem comes by its derivatives.
enum class Route : std::uint8_t {
  derived_graph,  ///< They are written out, which finds blocks and a sparse Hessian.
  sweeps          ///< They are found by sweeps of the model's own operations, for one dense block.
};

/// What the choice of a route must allow for.
struct RouteRequest {
  std::optional<Route> route;  ///< If one is given, there is no choice.
  double modes = 30;           ///< That one compilation is likely to serve.
  /// Whether results depend on the blocks, as those of a quadrature do. Sweeps are then only for a problem with most of
  /// its effects in one large block.
  bool wants_blocks = false;
};

/// The route that costs less, by a count of the graph's nodes and of the effects that each depends on.
[[nodiscard]] Route choose_route(const Algebra& algebra, Ref objective, const RouteRequest& request);

}  // namespace admb
