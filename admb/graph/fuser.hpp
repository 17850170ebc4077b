#pragma once

#include <map>

#include "admb/graph/fused_sum.hpp"
#include "admb/graph/graph.hpp"

namespace admb {

/// One row of a long sum, as a program for a stack.
struct Row {
  /// The last three are only for the paths of loops/passes.hpp.
  enum class Token : std::uint32_t {
    number,
    leaf,
    repeat,
    elementary,
    kernel,
    sum,
    sum_of_leaves,
    term,
    branch,
    outcome
  };

  /// The detail is the token to repeat, the operation, the kernel, or how many terms there are. A sum takes as many
  /// numbers, for its coefficients.
  void add(Token token, Index detail = 0) { tokens.push_back(word(token, detail)); }

  [[nodiscard]] static std::uint64_t word(Token token, Index detail = 0) {
    return std::uint64_t{detail} << 32U | static_cast<std::uint32_t>(token);
  }
  [[nodiscard]] static Token token_of(std::uint64_t word) { return static_cast<Token>(word); }
  [[nodiscard]] static Index detail_of(std::uint64_t word) { return static_cast<Index>(word >> 32U); }

  std::vector<std::uint64_t> tokens;
  std::vector<double> numbers;
  std::vector<Ref> leaves;  ///< Nodes that stay on the tape.
};

/// The rows that have the same tokens.
struct Shape {
  explicit Shape(const Row& row) : first(row), number_varies(row.numbers.size()), leaf_varies(row.leaves.size()) {}

  void add(const Row& row) {
    ++rows;
    for (std::size_t i = 0; i < row.numbers.size(); ++i) number_varies[i] |= row.numbers[i] != first.numbers[i] ? 1 : 0;
    for (std::size_t i = 0; i < row.leaves.size(); ++i) leaf_varies[i] |= row.leaves[i] != first.leaves[i] ? 1 : 0;
  }

  Row first;
  std::size_t rows = 0;
  std::vector<std::uint16_t> number_varies, leaf_varies;
};

/// Makes the FusedSum of a shape: first its formula, and then its data.
class Fuser {
 public:
  /// `kernels` are those that the shape's tokens number.
  Fuser(std::span<const Kernel* const> kernels, const Shape& shape);

  /// A formula's Hessian has a step for each pair of variables.
  [[nodiscard]] bool is_practical() const { return sum_->data.variables.size() <= most_variables; }

  /// Either give each row in turn,
  void add(const Row& row);
  /// or, if no leaf varies, say where each number of a row lies.
  void take_columns_from(std::span<const FusedSum::Source> numbers);

  /// Adds the sum to the graph, and returns its node. If a leaf varies, `places` is scratch with an element a node.
  Ref finish(Graph& graph, std::span<Index> places);

 private:
  static constexpr std::size_t most_variables = 32;
  static constexpr Index none = UINT32_MAX;
  /// A leaf becomes a variable only when it is known not to be part of a product.
  struct Operand {
    Symbol value;
    Index leaf = none;
  };

  Symbol add_variable(RowVariable::Kind kind, std::size_t source, std::vector<Ref> inputs);
  Symbol number(Index position);
  Symbol value_of(const Operand& operand);
  std::vector<Symbol> values_of(const std::vector<Operand>& operands);
  Symbol sum_of(const std::vector<Operand>& terms);

  const Shape& shape_;
  std::unique_ptr<FusedSum> sum_;
  Symbol term_;
  Index next_number_ = 0, next_leaf_ = 0;
  std::size_t rows_added_ = 0;
  std::vector<Index> columns_, gathers_;  ///< Which of a row's numbers, or leaves, each takes.
  std::vector<std::vector<Ref>> inputs_;  ///< By variable.
  std::map<Ref, Symbol> shared_;
  std::map<Index, Symbol> gathered_;  ///< By leaf.
};

}  // namespace admb
