#include "admb/graph/graph.hpp"
#include "admb/simd/threads.hpp"

namespace admb {
namespace {

using Kind = Node::Kind;

constexpr std::size_t least_terms = 8;     // Fewer run faster as vector additions, side by side with their like.
constexpr std::size_t longest_chain = 32;  // Of scalings, which would otherwise be walked again from each link.
constexpr Index few_uses = 16;             // A node that more terms use is taken for a coefficient of a regression.

class Collector {
 public:
  explicit Collector(Graph& graph) : graph_(graph), uses_(graph.count_uses()), places_(graph.nodes.size()) {
    reserve(terms_, graph.nodes.size());
    reserve(absorbed_, graph.nodes.size());
    reserve(coefficients_, graph.nodes.size());
  }

  void run() {
    for (auto ref = static_cast<Ref>(graph_.nodes.size()); ref-- > 0;) {
      if (uses_[ref] == 0 || !is_additive(graph_.nodes[ref])) continue;
      collect(ref);
      const bool is_sum = graph_.nodes[ref].kind == Kind::sum;
      if (!is_sum && leaves_ < least_terms && absorbed_.size() < longest_chain) continue;
      for (const Ref part : absorbed_) uses_[part] = 0;
      if (is_sum && absorbed_.empty() && terms_.size() == leaves_) continue;
      if (offset_.value() != 0 || terms_.empty()) {
        terms_.push_back(graph_.add_constant(offset_.value()));
        coefficients_.push_back(1);
      }
      graph_.nodes[ref] = graph_.make_sum(terms_, coefficients_);
    }
  }

 private:
  /// A row of a design matrix, whose terms many others share, is left whole, and its coefficients where they lie.
  [[nodiscard]] bool is_additive(const Node& node) const {
    if (node.kind == Kind::sum) return node.tag != Node::on_tape || uses_[ref_in(node)] <= few_uses;
    if (node.kind != Kind::elementary) return false;
    return node.op == Op::add || node.op == Op::subtract || node.op == Op::negate ||
           (node.op == Op::multiply && (is_constant(node.fields[0]) || is_constant(node.fields[1])));
  }

  /// A node among a sum's terms; an input if they are all constants.
  [[nodiscard]] Ref ref_in(const Node& sum) const {
    for (const Ref term : std::span(&graph_.lists[sum.fields[0]], sum.fields[1])) {
      if (!is_constant(term)) return term;
    }
    return 0;
  }

  void add_term(Ref ref, double coefficient) {
    ++leaves_;
    if (is_constant(ref)) return offset_.add(coefficient * graph_.constant(ref));
    if (uses_[ref] > 1) {
      const Index place = places_[ref];
      if (place < terms_.size() && terms_[place] == ref) {
        coefficients_[place] += coefficient;
        return;
      }
      places_[ref] = static_cast<Index>(terms_.size());
    }
    terms_.push_back(ref);
    coefficients_.push_back(coefficient);
  }

  /// Takes the terms from the last to the first, which keeps the stack short for a chain of +=.
  void collect(Ref top) {
    terms_.clear();
    coefficients_.clear();
    absorbed_.clear();
    offset_ = {};
    leaves_ = 0;
    for (waiting_.push_back({top, 1}); !waiting_.empty();) {
      Pending& next = waiting_.back();
      const auto [ref, scale, taken] = next;
      if (ref != top && (is_constant(ref) || uses_[ref] != 1 || !is_additive(graph_.nodes[ref]))) {
        waiting_.pop_back();
        add_term(ref, scale);
        continue;
      }
      if (ref != top && taken == 0) absorbed_.push_back(ref);
      const Node& node = graph_.nodes[ref];
      const auto [a, b, unused] = node.fields;
      if (node.kind == Kind::sum && taken < b) {
        const Index i = b - ++next.taken;
        const double* coefficients = graph_.coefficients(node);
        waiting_.push_back({graph_.lists[a + i], coefficients == nullptr ? scale : scale * coefficients[i]});
        continue;
      }
      waiting_.pop_back();
      if (node.kind == Kind::sum) continue;
      if (node.op == Op::multiply) {
        waiting_.push_back({is_constant(a) ? b : a, scale * graph_.constant(is_constant(a) ? a : b)});
      } else {
        waiting_.push_back({a, node.op == Op::negate ? -scale : scale});
        if (node.op != Op::negate) waiting_.push_back({b, node.op == Op::add ? scale : -scale});
      }
    }
    std::ranges::reverse(terms_);
    std::ranges::reverse(coefficients_);
  }

  struct Pending {
    Ref ref;
    double scale;
    Index taken = 0;  ///< Of a sum's terms.
  };

  Graph& graph_;
  std::vector<Index> uses_;
  std::vector<Index> places_;  ///< By node: where it may lie among the terms.
  std::vector<Pending> waiting_;
  std::vector<Ref> terms_, absorbed_;
  std::vector<double> coefficients_;
  CompensatedSum offset_;
  std::size_t leaves_ = 0;
};

}  // namespace

void gather_sums(Graph& graph) { Collector(graph).run(); }

}  // namespace admb
