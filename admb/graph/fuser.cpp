#include "admb/graph/fuser.hpp"

namespace admb {

Fuser::Fuser(std::span<const Kernel* const> kernels, const Shape& shape)
    : shape_(shape), sum_(std::make_unique<FusedSum>()) {
  using Token = Row::Token;
  std::vector<Operand> by_token;
  std::vector<Operand> stack;
  const auto take = [&](std::size_t count) {
    std::vector<Operand> taken(stack.end() - count, stack.end());
    stack.resize(stack.size() - count);
    return taken;
  };
  by_token.reserve(shape.first.tokens.size());
  for (const std::uint64_t word : shape.first.tokens) {
    const Token token = Row::token_of(word);
    const Index detail = Row::detail_of(word);
    Operand result;
    if (token == Token::number) result.value = number(next_number_++);
    if (token == Token::leaf) result.leaf = next_leaf_++;
    if (token == Token::repeat) result = by_token[detail];
    if (token == Token::sum) result.value = sum_of(take(detail));
    if (token == Token::sum_of_leaves) {
      std::vector<Operand> terms(detail);
      for (Operand& term : terms) term.leaf = next_leaf_++;
      result.value = sum_of(terms);
    } else if (token == Token::elementary) {
      const auto op = static_cast<Op>(detail);
      const std::vector<Symbol> operands = values_of(take(arity_of(op)));
      result.value = apply(op, operands.front(), operands.back());
    } else if (token == Token::kernel) {
      const Kernel& kernel = *kernels[detail];
      result.value = sum_->formula.call(kernel, values_of(take(kernel.arity)));
    }
    stack.push_back(result);
    by_token.push_back(result);
  }
  term_ = stack.back().value;
}

void Fuser::add(const Row& row) {
  RowData& data = sum_->data;
  if (rows_added_ == 0) data.allocate(shape_.rows, columns_.size(), gathers_.size());
  const std::size_t at = rows_added_++;
  for (std::size_t end = rows_added_ == data.rows ? data.stride : rows_added_, i = at; i < end; ++i) {
    for (std::size_t j = 0; j < columns_.size(); ++j) data.column(j)[i] = row.numbers[columns_[j]];
    for (std::size_t j = 0; j < gathers_.size(); ++j) data.indices[j][i] = row.leaves[gathers_[j]];
  }
}

void Fuser::take_columns_from(std::span<const FusedSum::Source> numbers) {
  std::vector<FusedSum::Source> sources;
  sources.reserve(columns_.size());
  for (const Index position : columns_) sources.push_back(numbers[position]);
  sum_->fill_later(shape_.rows, std::move(sources));
}

Ref Fuser::finish(Graph& graph, std::span<Index> places) {
  RowData& data = sum_->data;
  std::vector<Ref> inputs;
  for (std::size_t v = 0; v < data.variables.size(); ++v) {
    RowVariable& variable = data.variables[v];
    variable.first_input = static_cast<Index>(inputs.size());
    inputs.insert(inputs.end(), inputs_[v].begin(), inputs_[v].end());
    for (std::size_t row = 0; variable.kind == RowVariable::Kind::gathered && row < data.stride; ++row) {
      Index& index = data.indices[variable.source][row];  // A node, until it becomes that node's place.
      Index& place = places[index];
      if (place < variable.first_input || place >= inputs.size() || inputs[place] != index) {
        place = static_cast<Index>(inputs.size());
        inputs.push_back(index);
      }
      index = place - variable.first_input;
    }
    variable.inputs = static_cast<Index>(inputs.size()) - variable.first_input;
  }
  data.input_count = inputs.size();
  sum_->finish(term_);
  return graph.add_resident(std::move(sum_), inputs);
}

Symbol Fuser::add_variable(RowVariable::Kind kind, std::size_t source, std::vector<Ref> inputs) {
  sum_->data.variables.push_back({kind, 0, 0, static_cast<Index>(source)});
  inputs_.push_back(std::move(inputs));
  return sum_->formula.variable(static_cast<Index>(inputs_.size() - 1));
}

Symbol Fuser::number(Index position) {
  if (shape_.number_varies[position] == 0) return shape_.first.numbers[position];
  columns_.push_back(position);
  return sum_->formula.column(static_cast<Index>(columns_.size() - 1));
}

Symbol Fuser::value_of(const Operand& operand) {
  if (operand.leaf == none) return operand.value;
  if (shape_.leaf_varies[operand.leaf] != 0) {
    const auto [known, is_new] = gathered_.try_emplace(operand.leaf);
    if (is_new) gathers_.push_back(operand.leaf);
    if (is_new) known->second = add_variable(RowVariable::Kind::gathered, gathers_.size() - 1, {});
    return known->second;
  }
  const Ref ref = shape_.first.leaves[operand.leaf];
  const auto [known, is_new] = shared_.try_emplace(ref);
  if (is_new) known->second = add_variable(RowVariable::Kind::shared, 0, {ref});
  return known->second;
}

std::vector<Symbol> Fuser::values_of(const std::vector<Operand>& operands) {
  std::vector<Symbol> values;
  values.reserve(operands.size());
  for (const Operand& operand : operands) values.push_back(value_of(operand));
  return values;
}

/// The terms that are the same leaf in every row, times data, make one product.
Symbol Fuser::sum_of(const std::vector<Operand>& terms) {
  const Index first = std::exchange(next_number_, next_number_ + terms.size());
  const auto is_shared = [&](Index i) { return terms[i].leaf != none && shape_.leaf_varies[terms[i].leaf] == 0; };
  // A constant column, such as an intercept's, need not be stored, but costs a variable of its own.
  constexpr Index most_left_out = 2;
  Index constant_columns = 0;
  for (Index i = 0; i < terms.size(); ++i)
    constant_columns += is_shared(i) && shape_.number_varies[first + i] == 0 ? 1 : 0;
  const auto is_in_product = [&](Index i) {
    return is_shared(i) && (shape_.number_varies[first + i] != 0 || constant_columns > most_left_out);
  };
  Symbol total;
  std::vector<Ref> inputs;
  for (Index i = 0; i < terms.size(); ++i) {
    if (is_in_product(i)) continue;
    const Symbol coefficient = number(first + i);
    total = apply(Op::add, total, apply(Op::multiply, coefficient, value_of(terms[i])));
  }
  const std::size_t first_column = columns_.size();
  for (Index i = 0; i < terms.size(); ++i) {
    if (!is_in_product(i)) continue;
    columns_.push_back(first + i);
    inputs.push_back(shape_.first.leaves[terms[i].leaf]);
  }
  return inputs.empty() ? total : apply(Op::add, total, add_variable(RowVariable::Kind::linear, first_column, inputs));
}

}  // namespace admb
