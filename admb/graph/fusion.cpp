// A long sum is cut into rows: sets of terms, with all the work behind them that few others use. What many use is a
// leaf, which stays on the tape. Rows of one shape differ only in their constants and leaves, and become one formula.
#include <algorithm>
#include <map>
#include <numeric>

#include "admb/graph/disjoint_sets.hpp"
#include "admb/graph/fuser.hpp"

namespace admb {
namespace {

using Kind = Node::Kind;

constexpr Index most_uses = 16;                      // Of a node that rows compute for themselves.
constexpr std::size_t most_nodes = 200;              // In a row.
constexpr std::size_t most_tokens = 4 * most_nodes;  // Its nodes, with their constants and leaves.
constexpr Index none = UINT32_MAX;

using Token = Row::Token;

class RowFinder {
 public:
  RowFinder(Graph& graph, std::size_t least_rows) : graph_(graph), least_rows_(least_rows), marks_(graph.count_uses()) {
    roles_.resize(marks_.size());
    for (Ref ref = 0; ref < marks_.size(); ++ref) {
      if (marks_[ref] == 0) continue;
      const Kind kind = graph.nodes[ref].kind;
      // A formula would pass derivatives through a detached value.
      const bool is_step =
          (kind == Kind::elementary && graph.nodes[ref].op != Op::detach) || kind == Kind::kernel || kind == Kind::sum;
      roles_[ref] = !is_step || marks_[ref] > most_uses ? Role::leaf
                    : marks_[ref] == 1                  ? Role::used_once
                                                        : Role::reused;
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
    struct Visit {
      Ref node;
      Index term;  ///< The first to reach it.
    };
    std::vector<Visit> marked;
    std::vector<Ref> waiting;
    for (Index term = 0; term < terms.size(); ++term) {
      waiting.assign(is_in_row(terms[term]) ? 1 : 0, terms[term]);
      for (std::size_t visited = 0; !waiting.empty() && visited <= most_nodes; ++visited) {
        const Ref ref = waiting.back();
        waiting.pop_back();
        if (roles_[ref] == Role::reused) {
          if (marks_[ref] < marked.size() && marked[marks_[ref]].node == ref) {
            join_sets(parents, term, marked[marks_[ref]].term);
            continue;
          }
          marks_[ref] = static_cast<Index>(marked.size());
          marked.push_back({ref, term});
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
      const Index first = root_of(parents, term);
      if (first != term) next_term_[term] = std::exchange(next_term_[first], term);
      if (first == term && is_in_row(terms[term])) first_terms_.push_back(term);
    }
    std::ranges::reverse(first_terms_);
  }

  /// Returns false if the row is too large.
  bool describe(Ref ref) {
    if (!is_in_row(ref)) {
      if (is_constant(ref)) {
        row_.numbers.push_back(graph_.constant(ref));
        row_.add(Token::number);
      } else {
        row_.leaves.push_back(ref);
        row_.add(Token::leaf);
      }
      return row_.tokens.size() <= most_tokens;
    }
    if (roles_[ref] == Role::reused) {
      const auto known = std::ranges::find(described_, ref, &std::pair<Ref, Index>::first);
      if (known != described_.end()) {
        row_.add(Token::repeat, known->second);
        return true;
      }
    }
    if (++nodes_ > most_nodes) return false;
    const Node& node = graph_.nodes[ref];
    const std::span<const Ref> operands = graph_.operands(ref);
    const bool is_of_leaves = node.kind == Kind::sum && is_sum_of_leaves(node);
    if (is_of_leaves) row_.leaves.insert(row_.leaves.end(), operands.begin(), operands.end());
    if (!is_of_leaves && !std::ranges::all_of(operands, [&](Ref operand) { return describe(operand); })) return false;
    if (node.kind == Kind::sum) {
      const double* coefficients = graph_.coefficients(node);
      if (coefficients == nullptr) {
        row_.numbers.resize(row_.numbers.size() + operands.size(), 1.0);
      } else {
        row_.numbers.insert(row_.numbers.end(), coefficients, coefficients + operands.size());
      }
      row_.add(is_of_leaves ? Token::sum_of_leaves : Token::sum, node.fields[1]);
    } else {
      row_.add(node.kind == Kind::kernel ? Token::kernel : Token::elementary,
               node.kind == Kind::kernel ? node.tag : static_cast<Index>(node.op));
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
    row_.add(Token::sum, count);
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
    std::map<std::vector<std::uint64_t>, Index> known;
    std::vector<Index> shape_of(first_terms_.size(), none);
    for (Index i = 0, last = none; i < first_terms_.size(); ++i) {
      if (!describe_row(sum, first_terms_[i])) continue;
      if (last == none || shapes[last].first.tokens != row_.tokens)
        last = known.try_emplace(row_.tokens, shapes.size()).first->second;
      if (last == shapes.size()) shapes.emplace_back(row_);
      shape_of[i] = last;
      shapes[last].add(row_);
    }

    std::vector<std::unique_ptr<Fuser>> fusers(shapes.size());
    for (std::size_t i = 0; i < shapes.size(); ++i) {
      if (shapes[i].rows >= least_rows_) fusers[i] = std::make_unique<Fuser>(graph_.kernels, shapes[i]);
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
