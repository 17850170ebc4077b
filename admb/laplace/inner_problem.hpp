#pragma once

#include <optional>

#include "admb/laplace/staged_program.hpp"
#include "admb/laplace/sweeps/route.hpp"
#include "admb/sparse/sparse_cholesky.hpp"

namespace admb {

/// Which effects the separable calls of a recording use.
struct Calls {
  static constexpr Index none = UINT32_MAX;

  std::vector<Index> effects;  ///< By call, one of them.
  /// By effect. A call that is the first to use some effects makes them the next group.
  std::vector<Index> groups;
  Index group_count = 0;
  bool keep_to_blocks = false;  ///< No call has effects of two blocks.
};

/// One recording of a joint objective, compiled with its derivatives in the random effects.
struct InnerProblem {
  /// The program's stages. The last has the outputs of `Whole`.
  enum Stage : std::uint8_t { block_terms, gradient, hessian, whole };
  enum Whole : std::uint8_t {
    objective,
    guards,  ///< NaN if a comparison has changed its outcome.
    broken_shortcuts
  };

  struct Options {
    bool takes_shortcuts;  ///< See Algebra.
    /// See Differentials. The factor then has no derivatives for quadrature, or for blocks of unequal weight.
    bool sets_sums_apart;
    RouteRequest route;
    /// So many constants of the recording hold marks; see LooseConstants. They are the program's last parameters.
    Index loose_constants;
  };

  /// From this thread's recording, whose first inputs are the parameters and the effects. `call_ends` holds the
  /// objective as it stood after each of some calls. Throws std::length_error if the problem is too large.
  InnerProblem(Index parameters, Index effects, Cell output, std::span<const Cell> call_ends, const Options& options);

  /// By effect, the value of its block.
  [[nodiscard]] Vector spread(const Vector& by_block) const;
  /// By block, the sum over its effects.
  [[nodiscard]] Vector totals(const Vector& by_effect) const;

  Route route = Route::derived_graph;
  std::vector<Index> blocks;  ///< By effect.
  Index block_count = 0;
  Calls calls;
  bool has_guards = false;
  /// An effect goes into fabs, max, min or sqrt, so that the gradient may jump within this one program.
  bool may_have_corners = false;
  std::unique_ptr<InnerProgram> program;
  /// For the Hessian's entries, of which the diagonal comes first.
  std::optional<SparseCholesky> factor;
};

/// The derivatives of variables in the effects: a sparse row for each, plus in_sums * of_sums'. The latter two have a
/// column for each of a few long sums.
struct SparseRows {
  std::vector<std::size_t> starts{0};
  std::vector<Index> effects;
  Vector values;
  Matrix in_sums, of_sums;

  /// One whole row.
  [[nodiscard]] Vector row(Eigen::Index i) const;
};

/// Those of `outputs` of this thread's recording, which was made at x and u.
[[nodiscard]] SparseRows slopes_in_effects(std::span<const Cell> outputs, const Vector& x, const Vector& u);

}  // namespace admb
