#pragma once

#include <optional>

#include "admb/device/dispatch.hpp"
#include "admb/graph/resident_work.hpp"
#include "admb/graph/row_formula.hpp"

namespace admb {

/// The sum of one formula over many rows, whose data stays where the rows are computed. Only the inputs go there, and
/// only the sum and its derivatives in them come back.
class FusedSum final : public ResidentWork {
 public:
  /// Fill these, and then call finish() with the term of one row.
  RowData data;
  RowFormula formula;
  void finish(const Symbol& term);

  /// A column's numbers, `step` apart.
  struct Source {
    const double* first;
    std::size_t step;
  };
  /// Has append_to() fill the data, so that a sum which nothing uses costs nothing.
  void fill_later(std::size_t rows, std::vector<Source> columns) { unfilled_ = {rows, std::move(columns)}; }

  Index append_to(Tape& tape, Index first_input) override;

  /// Fills `results` with the sum, then its derivative in each input.
  void compute(const double* inputs, double* results);
  /// Adds `weight` times the second-order term of the sum.
  void add_curvature(const double* inputs, Range on_tape, double weight, Linearisation& graph);

  [[nodiscard]] double gradient_time() const override;
  [[nodiscard]] double hessian_time() const override;

 private:
  void prepare_hessian();

  std::optional<std::pair<std::size_t, std::vector<Source>>> unfilled_;
  std::vector<Symbol> slopes_;  ///< By variable.
  RowProgram value_, gradient_;
  std::optional<RowProgram> hessian_;
  dispatch::Rows rows_{data};
};

}  // namespace admb
