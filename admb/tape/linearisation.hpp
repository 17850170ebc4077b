#pragma once

#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "admb/tape/linear_graph.hpp"
#include "admb/tape/tape.hpp"

namespace admb {

/// The differentials of a matrix, row after row. It has no terms if the matrix is constant.
struct TermMatrix {
  Index rows = 0, columns = 0;
  std::vector<Term> terms;

  [[nodiscard]] Term operator()(Index i, Index j) const { return terms[std::size_t{i} * columns + j]; }
  [[nodiscard]] TermMatrix transposed() const;
};

/// Builds the LinearGraph of a recording. Each operation says how its results' differentials follow from its
/// operands', and what second-order term it adds to the output: its adjoint times the quadratic term of its own Taylor
/// series. A result that moves with only one node needs none of its own, which removes most of a tape.
class Linearisation {
 public:
  /// The second derivatives of the output that the tape was last differentiated for, in the first `inputs` variables
  /// of the recording. Nothing if an operation knows only its first derivatives. Good until the tape changes.
  [[nodiscard]] static std::optional<LinearGraph> for_hessian(const Tape& tape, std::size_t inputs);
  /// The first derivatives of `outputs`, likewise.
  [[nodiscard]] static std::optional<LinearGraph> for_jacobian(const Tape& tape, std::size_t inputs,
                                                               std::span<const Cell> outputs);

  // What operations use to describe themselves.

  [[nodiscard]] bool wants_curvature() const { return wants_curvature_; }
  [[nodiscard]] Term term(Range operand, Index element) const {
    return operand.constant ? Term{} : terms_[operand.start + (operand.shared ? 0 : element)];
  }
  /// Adds slope * d(operand) to the differential being built.
  void add_slope(Term operand, double slope);
  /// Makes the differential that was built that of `slot`.
  void define(Index slot) { terms_[slot] = finish(); }
  [[nodiscard]] Term finish();
  /// Adds weight * da * db to the output's second-order term.
  void add_curvature(Term a, Term b, double weight);

  using Nodes = LinearGraph::Nodes;
  [[nodiscard]] TermMatrix terms(Range operand, Index rows, Index columns) const;
  [[nodiscard]] static TermMatrix terms(Nodes nodes);
  /// Nodes that are zero until products are added to them, which must happen before any other node is made.
  [[nodiscard]] Nodes new_nodes(Index rows, Index columns);
  /// nodes += coefficients * differentials
  void add_product(Nodes nodes, Coefficients coefficients, TermMatrix differentials);
  /// coefficients * differentials, where the result has `rows` rows.
  [[nodiscard]] TermMatrix product(Index rows, Coefficients coefficients, TermMatrix differentials);
  /// Makes the nodes the differentials of the slots from `first`, row after row.
  void define(Index first, Nodes nodes);
  void define(Index first, const TermMatrix& differentials);
  /// Adds the sum of weights(i,j) * (da * db)(i,j) to the output's second-order term.
  void add_product_curvature(const TermMatrix& a, const TermMatrix& b, Coefficients weights);
  /// A copy of a matrix that lies row after row, which lives as long as the graph.
  [[nodiscard]] Coefficients keep(const double* values, Index rows, Index columns);
  /// Adds another tape, whose first variables have the differentials `inputs`, and returns those of `count` of its
  /// slots. It must have the adjoints that this one's imply, and know its second derivatives.
  [[nodiscard]] TermMatrix through(const Tape& other, const TermMatrix& inputs, Range outputs, Index count);

 private:
  Linearisation(const Tape& tape, std::size_t inputs, bool wants_curvature);
  [[nodiscard]] bool add_entries();
  template <class Rule>
  void add_elementary(const Entry& entry);
  void add_reduction(const Entry& entry);

  const Tape& tape_;
  bool wants_curvature_;
  std::vector<Term> terms_;  ///< By slot.
  LinearGraph graph_;
};

}  // namespace admb
