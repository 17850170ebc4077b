// A long sum is cut into rows: sets of terms, with all the work behind them that few others use. What many use is a
// leaf, which stays on the tape. Rows of one shape differ only in their constants and leaves, and become one formula.
#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

#include "admb/base/platform.hpp"
#include "admb/graph/fused_sum.hpp"
#include "admb/graph/graph.hpp"

namespace admb {
namespace {

using Kind = Node::Kind;

constexpr Index most_uses = 16;            // Of a node that rows compute for themselves.
constexpr std::size_t most_nodes = 200;    // In a row.
constexpr std::size_t most_variables = 32; // In a formula, whose Hessian has a step for each pair.
constexpr Index none = UINT32_MAX;

/// A row as a program for a stack.
struct Row {
  struct Token {
    enum class Kind : std::uint8_t { number, leaf, repeat, elementary, kernel, sum, sum_of_leaves };
    Kind kind;
    /// The token to repeat, the operation, the kernel, or how many terms there are. A sum takes as many numbers.
    Index detail = 0;

    auto operator<=>(const Token&) const = default;
  };

  std::vector<Token> tokens;
  std::vector<double> numbers;
  std::vector<Ref> leaves;
};
using Token = Row::Token;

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

/// Makes the FusedSum of a shape: first its formula, and then its data, row by row.
class Fuser {
 public:
  Fuser(const Graph& graph, const Shape& shape) : shape_(shape), sum_(std::make_unique<FusedSum>()) {
    std::vector<Symbol> by_token;
    std::vector<Operand> stack;
    for (const Token token : shape.first.tokens) {
      const auto take = [&](std::size_t count) {
        std::vector<Operand> taken(stack.end() - count, stack.end());
        stack.resize(stack.size() - count);
        return taken;
      };
      Operand result;
      if (token.kind == Token::Kind::number) result.value = number(next_number_++);
      if (token.kind == Token::Kind::leaf) result.leaf = next_leaf_++;
      if (token.kind == Token::Kind::repeat) result.value = by_token[token.detail];
      if (token.kind == Token::Kind::sum) result.value = sum_of(take(token.detail));
      if (token.kind == Token::Kind::sum_of_leaves) {
        std::vector<Operand> terms(token.detail);
        for (Operand& term : terms) term.leaf = next_leaf_++;
        result.value = sum_of(terms);
      } else if (token.kind == Token::Kind::elementary) {
        const auto op = static_cast<Op>(token.detail);
        std::vector<Symbol> operands = values_of(take(op < Op::add ? 1 : 2));
        result.value = apply(op, operands.front(), operands.back());
      } else if (token.kind == Token::Kind::kernel) {
        const Kernel& kernel = *graph.kernels[token.detail];
        result.value = sum_->formula.call(kernel, values_of(take(kernel.arity)));
      }
      stack.push_back(result);
      by_token.push_back(result.value);
    }
    term_ = stack.back().value;
  }

  [[nodiscard]] bool is_practical() const { return sum_->data.variables.size() <= most_variables; }

  void add(const Row& row) {
    RowData& data = sum_->data;
    if (data.rows == 0) {
      data.stride = (shape_.rows + RowData::alignment - 1) / RowData::alignment * RowData::alignment;
      // A stride of a power of two would put every column in the same lines of the cache.
      if (data.stride % 64 == 0) data.stride += RowData::alignment;
      data.column_count = columns_.size();
      data.columns.reserve(data.stride * columns_.size());
      platform::prefer_large_pages(data.columns.data(), data.columns.capacity() * sizeof(double));
      data.columns.resize(data.stride * columns_.size());
      data.indices.assign(gathers_.size(), std::vector<Index>(data.stride));
    }
    const std::size_t at = data.rows++;
    for (std::size_t end = data.rows == shape_.rows ? data.stride : data.rows, i = at; i < end; ++i) {
      for (std::size_t j = 0; j < columns_.size(); ++j) data.columns[j * data.stride + i] = row.numbers[columns_[j]];
      for (std::size_t j = 0; j < gathers_.size(); ++j) data.indices[j][i] = row.leaves[gathers_[j]];
    }
  }

  /// Adds the sum to the graph, and returns its node. `places` is scratch, with an element for each node.
  Ref finish(Graph& graph, std::vector<Index>& places) {
    RowData& data = sum_->data;
    std::vector<Ref> inputs;
    for (std::size_t v = 0; v < data.variables.size(); ++v) {
      RowVariable& variable = data.variables[v];
      variable.first_input = static_cast<Index>(inputs.size());
      inputs.insert(inputs.end(), inputs_[v].begin(), inputs_[v].end());
      for (std::size_t row = 0; variable.kind == RowVariable::Kind::gathered && row < data.stride; ++row) {
        Index& index = data.indices[variable.source][row];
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
    graph.fused_sums.push_back(std::move(sum_));
    return graph.add({Kind::fused, {}, 0,
                      {graph.add_list(inputs), static_cast<Index>(inputs.size()), static_cast<Index>(graph.fused_sums.size() - 1)}});
  }

 private:
  /// A leaf becomes a variable only when it is known not to be part of a product.
  struct Operand {
    Symbol value;
    Index leaf = none;
  };

  Symbol add_variable(RowVariable::Kind kind, std::size_t source, std::vector<Ref> inputs) {
    sum_->data.variables.push_back({kind, 0, 0, static_cast<Index>(source)});
    inputs_.push_back(std::move(inputs));
    return sum_->formula.variable(static_cast<Index>(inputs_.size() - 1));
  }

  Symbol number(Index position) {
    if (shape_.number_varies[position] == 0) return shape_.first.numbers[position];
    columns_.push_back(position);
    return sum_->formula.column(static_cast<Index>(columns_.size() - 1));
  }

  Symbol value_of(const Operand& operand) {
    if (operand.leaf == none) return operand.value;
    if (shape_.leaf_varies[operand.leaf] != 0) {
      gathers_.push_back(operand.leaf);
      return add_variable(RowVariable::Kind::gathered, gathers_.size() - 1, {});
    }
    const Ref ref = shape_.first.leaves[operand.leaf];
    const auto [known, is_new] = shared_.try_emplace(ref);
    if (is_new) known->second = add_variable(RowVariable::Kind::shared, 0, {ref});
    return known->second;
  }

  std::vector<Symbol> values_of(const std::vector<Operand>& operands) {
    std::vector<Symbol> values;
    values.reserve(operands.size());
    for (const Operand& operand : operands) values.push_back(value_of(operand));
    return values;
  }

  /// The terms that are the same leaf in every row, times data, make one product.
  Symbol sum_of(const std::vector<Operand>& terms) {
    const Index first = std::exchange(next_number_, next_number_ + terms.size());
    const auto is_in_product = [&](Index i) {
      return terms[i].leaf != none && shape_.leaf_varies[terms[i].leaf] == 0 && shape_.number_varies[first + i] != 0;
    };
    Symbol total;
    std::vector<Ref> inputs;
    for (Index i = 0; i < terms.size(); ++i) {
      if (!is_in_product(i)) total = apply(Op::add, total, apply(Op::multiply, number(first + i), value_of(terms[i])));
    }
    const std::size_t first_column = columns_.size();
    for (Index i = 0; i < terms.size(); ++i) {
      if (!is_in_product(i)) continue;
      columns_.push_back(first + i);
      inputs.push_back(shape_.first.leaves[terms[i].leaf]);
    }
    return inputs.empty() ? total : apply(Op::add, total, add_variable(RowVariable::Kind::linear, first_column, inputs));
  }

  const Shape& shape_;
  std::unique_ptr<FusedSum> sum_;
  Symbol term_;
  Index next_number_ = 0, next_leaf_ = 0;
  std::vector<Index> columns_, gathers_;  ///< Which of a row's numbers, or leaves, each takes.
  std::vector<std::vector<Ref>> inputs_;  ///< By variable.
  std::map<Ref, Symbol> shared_;
};

class RowFinder {
 public:
  RowFinder(Graph& graph, std::size_t least_rows) : graph_(graph), least_rows_(least_rows), marks_(graph.count_uses()) {
    roles_.resize(marks_.size());
    for (Ref ref = 0; ref < marks_.size(); ++ref) {
      if (marks_[ref] == 0) continue;
      const Kind kind = graph.nodes[ref].kind;
      const bool is_step = kind == Kind::elementary || kind == Kind::kernel || kind == Kind::sum;
      roles_[ref] = !is_step || marks_[ref] > most_uses ? Role::leaf : marks_[ref] == 1 ? Role::used_once : Role::reused;
      if (kind != Kind::sum || graph.nodes[ref].fields[1] < least_rows || is_sum_of_leaves(graph.nodes[ref])) continue;
      roles_[ref] = Role::leaf;
      long_sums_.push_back(ref);
    }
  }

  void run() {
    for (const Ref sum : long_sums_) fuse(sum);
  }

 private:
  enum class Role : std::uint8_t { leaf, used_once, reused };

  [[nodiscard]] bool is_in_row(Ref ref) const { return !is_constant(ref) && roles_[ref] != Role::leaf; }

  bool is_sum_of_leaves(const Node& sum) {
    const std::pair list{sum.fields[0], sum.fields[1]};
    if (list == list_of_leaves_) return true;
    const auto is_leaf = [&](Ref ref) { return !is_constant(ref) && roles_[ref] == Role::leaf; };
    if (!std::all_of(&graph_.lists[list.first], &graph_.lists[list.first] + list.second, is_leaf)) return false;
    list_of_leaves_ = list;
    return true;
  }

  /// For each term, the next of its row, or none; and whether it is the first.
  void link_terms(std::span<const Ref> terms) {
    std::vector<Index> parents(terms.size());
    std::iota(parents.begin(), parents.end(), 0);
    const auto first_of = [&](Index term) {
      while (parents[term] != term) term = parents[term] = parents[parents[term]];
      return term;
    };
    std::vector<Ref> marked;
    std::vector<Ref> waiting;
    for (Index term = 0; term < terms.size(); ++term) {
      waiting.assign(is_in_row(terms[term]) ? 1 : 0, terms[term]);
      for (std::size_t visited = 0; !waiting.empty() && visited <= most_nodes; ++visited) {
        const Ref ref = waiting.back();
        waiting.pop_back();
        if (roles_[ref] == Role::reused) {
          if (marks_[ref] < marked.size() / 2 && marked[2 * marks_[ref]] == ref) {
            const Index a = first_of(term);
            const Index b = first_of(marked[2 * marks_[ref] + 1]);
            parents[std::max(a, b)] = std::min(a, b);
            continue;
          }
          marks_[ref] = static_cast<Index>(marked.size() / 2);
          marked.insert(marked.end(), {ref, term});
        }
        if (graph_.nodes[ref].kind == Kind::sum && is_sum_of_leaves(graph_.nodes[ref])) continue;
        for (const Ref operand : graph_.operands(ref)) {
          if (is_in_row(operand)) waiting.push_back(operand);
        }
      }
    }
    next_term_.assign(terms.size(), none);
    first_terms_.clear();
    for (auto term = static_cast<Index>(terms.size()); term-- > 0;) {
      const Index first = first_of(term);
      if (first != term) next_term_[term] = std::exchange(next_term_[first], term);
      if (first == term && is_in_row(terms[term])) first_terms_.push_back(term);
    }
    std::ranges::reverse(first_terms_);
  }

  /// Returns false if the row is too large.
  bool describe(Ref ref) {
    if (!is_in_row(ref)) {
      if (is_constant(ref)) row_.numbers.push_back(graph_.constant(ref));
      if (!is_constant(ref)) row_.leaves.push_back(ref);
      row_.tokens.push_back({is_constant(ref) ? Token::Kind::number : Token::Kind::leaf});
      return row_.tokens.size() <= 4 * most_nodes;
    }
    if (roles_[ref] == Role::reused) {
      const auto known = std::ranges::find(described_, ref, &std::pair<Ref, Index>::first);
      if (known != described_.end()) return row_.tokens.push_back({Token::Kind::repeat, known->second}), true;
    }
    if (++nodes_ > most_nodes) return false;
    const Node& node = graph_.nodes[ref];
    const std::span<const Ref> operands = graph_.operands(ref);
    const bool is_of_leaves = node.kind == Kind::sum && is_sum_of_leaves(node);
    if (is_of_leaves) row_.leaves.insert(row_.leaves.end(), operands.begin(), operands.end());
    if (!is_of_leaves && !std::ranges::all_of(operands, [&](Ref operand) { return describe(operand); })) return false;
    if (node.kind == Kind::sum) {
      const double* coefficients = graph_.coefficients(node);
      if (coefficients == nullptr) row_.numbers.resize(row_.numbers.size() + operands.size(), 1.0);
      if (coefficients != nullptr) row_.numbers.insert(row_.numbers.end(), coefficients, coefficients + operands.size());
      row_.tokens.push_back({is_of_leaves ? Token::Kind::sum_of_leaves : Token::Kind::sum, node.fields[1]});
    } else {
      row_.tokens.push_back(node.kind == Kind::kernel ? Token{Token::Kind::kernel, node.tag}
                                                      : Token{Token::Kind::elementary, static_cast<Index>(node.op)});
    }
    if (roles_[ref] == Role::reused) described_.emplace_back(ref, row_.tokens.size() - 1);
    return true;
  }

  bool describe_row(const Node& sum, Index first_term) {
    row_.tokens.clear();
    row_.numbers.clear();
    row_.leaves.clear();
    described_.clear();
    nodes_ = 0;
    Index count = 0;
    for (Index term = first_term; term != none; term = next_term_[term], ++count) {
      if (!describe(graph_.lists[sum.fields[0] + term])) return false;
    }
    for (Index term = first_term; term != none; term = next_term_[term]) row_.numbers.push_back(coefficient(sum, term));
    row_.tokens.push_back({Token::Kind::sum, count});
    return true;
  }

  [[nodiscard]] double coefficient(const Node& sum, Index term) const {
    return sum.tag == Node::ones ? 1 : graph_.coefficients(sum)[term];
  }

  void fuse(Ref ref) {
    const Node sum = graph_.nodes[ref];
    link_terms(graph_.operands(ref));
    if (first_terms_.size() < least_rows_) return;
    std::vector<Shape> shapes;
    std::map<std::vector<Token>, Index> known;
    std::vector<Index> shape_of(first_terms_.size(), none);
    for (Index i = 0, last = none; i < first_terms_.size(); ++i) {
      if (!describe_row(sum, first_terms_[i])) continue;
      if (last == none || shapes[last].first.tokens != row_.tokens) last = known.try_emplace(row_.tokens, shapes.size()).first->second;
      if (last == shapes.size()) shapes.emplace_back(row_);
      shapes[shape_of[i] = last].add(row_);
    }

    std::vector<std::unique_ptr<Fuser>> fusers(shapes.size());
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      if (shapes[i].rows >= least_rows_) fusers[i] = std::make_unique<Fuser>(graph_, shapes[i]);
      if (fusers[i] && !fusers[i]->is_practical()) fusers[i].reset();
    }
    std::vector<bool> is_fused(sum.fields[1]);
    for (Index i = 0; i < first_terms_.size(); ++i) {
      if (shape_of[i] == none || !fusers[shape_of[i]]) continue;
      describe_row(sum, first_terms_[i]);
      fusers[shape_of[i]]->add(row_);
      for (Index term = first_terms_[i]; term != none; term = next_term_[term]) is_fused[term] = true;
    }

    std::vector<Ref> terms;
    std::vector<double> coefficients;
    for (Index term = 0; term < sum.fields[1]; ++term) {
      if (is_fused[term]) continue;
      terms.push_back(graph_.lists[sum.fields[0] + term]);
      coefficients.push_back(coefficient(sum, term));
    }
    if (terms.size() == sum.fields[1]) return;
    for (const auto& fuser : fusers) {
      if (fuser) terms.push_back(fuser->finish(graph_, marks_));
    }
    coefficients.resize(terms.size(), 1.0);
    graph_.nodes[ref] = graph_.make_sum(terms, coefficients);
  }

  Graph& graph_;
  std::size_t least_rows_;
  std::vector<Index> marks_;  ///< By node: at first its uses, and then scratch that is checked before it is believed.
  std::vector<Role> roles_;
  std::vector<Ref> long_sums_;
  std::pair<Index, Index> list_of_leaves_{none, none};
  std::vector<Index> first_terms_, next_term_;
  Row row_;
  std::vector<std::pair<Ref, Index>> described_;  ///< The row's reused nodes, with their tokens.
  std::size_t nodes_ = 0;
};

}  // namespace

void fuse_rows(Graph& graph, std::size_t least_rows) { RowFinder(graph, least_rows).run(); }

}  // namespace admb
