#pragma once

#include <cstdint>
#include <vector>

#include "admb/base/work_memory.hpp"
#include "admb/tape/tape.hpp"

namespace admb {

/// A differential: `scale` times that of a node. Node 0 never moves.
#pragma pack(push, 4)
struct Term {
  std::uint32_t node = 0;
  double scale = 0;
};
#pragma pack(pop)

/// The differentials of a matrix, row after row. It has no terms if the matrix is constant.
struct TermMatrix {
  Index rows = 0, columns = 0;
  std::vector<Term> terms;

  [[nodiscard]] Term operator()(Index i, Index j) const { return terms[std::size_t{i} * columns + j]; }
  [[nodiscard]] TermMatrix transposed() const;
};

/// A matrix of plain numbers that lies elsewhere.
struct Coefficients {
  const double* values;
  std::size_t row_step, column_step;

  [[nodiscard]] static Coefficients by_rows(const double* values, std::size_t columns) { return {values, columns, 1}; }
  [[nodiscard]] Coefficients transposed() const { return {values, column_step, row_step}; }
  [[nodiscard]] double operator()(std::size_t i, std::size_t j) const { return values[i * row_step + j * column_step]; }
};

/// What a large operation tells its derivatives to; hessian/ makes Hessians and Jacobians of them. The operation says
/// how its results' differentials follow from its operands', and what second-order term it adds to the output: its
/// adjoint times the quadratic term of its own Taylor series.
class Linearisation {
 public:
  /// A matrix of nodes.
  struct Nodes {
    std::uint32_t first, rows, columns, row_step, column_step;

    [[nodiscard]] Nodes transposed() const { return {first, columns, rows, column_step, row_step}; }
    [[nodiscard]] std::uint32_t operator()(std::uint32_t i, std::uint32_t j) const {
      return first + i * row_step + j * column_step;
    }
  };

  /// If not, second-order terms may be left out, and the tape's adjoints must not be read.
  [[nodiscard]] bool wants_curvature() const { return wants_curvature_; }

  // One number at a time.

  [[nodiscard]] Term term(Range operand, Index element) const {
    return operand.constant ? Term{} : terms_[operand.start + (operand.shared ? 0 : element)];
  }
  /// Adds slope * d(operand) to the differential being built.
  virtual void add_slope(Term operand, double slope) = 0;
  /// Returns the differential that was built, and starts the next.
  [[nodiscard]] virtual Term finish() = 0;
  /// Makes the differential that was built that of `slot`.
  void define(Index slot) { terms_[slot] = finish(); }
  /// Adds weight * da * db to the output's second-order term.
  virtual void add_curvature(Term a, Term b, double weight) = 0;

  // A matrix at a time.

  [[nodiscard]] TermMatrix terms(Range operand, Index rows, Index columns) const;
  [[nodiscard]] static TermMatrix terms(Nodes nodes);
  /// Nodes that are zero until products are added to them, which must happen before any other node is made.
  [[nodiscard]] virtual Nodes new_nodes(Index rows, Index columns) = 0;
  /// nodes += coefficients * differentials
  virtual void add_product(Nodes nodes, Coefficients coefficients, TermMatrix differentials) = 0;
  /// coefficients * differentials, where the result has `rows` rows.
  [[nodiscard]] TermMatrix product(Index rows, Coefficients coefficients, TermMatrix differentials);
  /// Makes the nodes the differentials of the slots from `first`, row after row.
  void define(Index first, Nodes nodes);
  void define(Index first, const TermMatrix& differentials);
  /// Adds the sum of weights(i,j) * (da * db)(i,j) to the output's second-order term.
  void add_product_curvature(const TermMatrix& a, const TermMatrix& b, Coefficients weights);
  /// A copy of a matrix that lies row after row, which lives as long as the derivatives are in use.
  [[nodiscard]] virtual Coefficients keep(const double* values, Index rows, Index columns) = 0;
  /// Adds another tape, whose first variables have the differentials `inputs`, and returns those of `count` of its
  /// slots. It must have the adjoints that this one's imply, and know its second derivatives.
  [[nodiscard]] virtual TermMatrix through(const Tape& other, const TermMatrix& inputs, Range outputs, Index count) = 0;

 protected:
  explicit Linearisation(bool wants_curvature) : wants_curvature_(wants_curvature) {}
  ~Linearisation() = default;

  WorkVector<Term> terms_;  ///< By slot.

 private:
  bool wants_curvature_;
};

}  // namespace admb
