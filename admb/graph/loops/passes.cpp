#include "admb/graph/loops/passes.hpp"

#include <algorithm>
#include <unordered_map>

#include "admb/graph/dependence.hpp"

namespace admb {
namespace {

/// Writes passes down as rows, and sorts them into paths.
class PassReader {
 public:
  PassReader(const Tape& tape, std::size_t inputs, const Addends& addends, Passes& passes)
      : tape_(tape), entries_(tape.entries()), inputs_(inputs), addends_(addends), passes_(passes) {}

  void read_guard(Index number) {
    constexpr std::size_t deepest = 4;
    const GuardPlace place = tape_.guards()[number];
    const Entry& entry = entries_[place.entry];
    const Subject subject = subject_of(place.entry);
    if (guards_.empty() || subject != subject_ || guards_.size() == deepest) {
      finish();
      start(after_last_branch_);
      subject_ = subject;
    }
    const Size before = size();
    if (!describe_operands(entry, place.entry)) {
      shrink_to(before);
      finish();
      after_last_branch_ = after_last_ = place.entry + 1;
      return;
    }
    row_.add(Token::branch, place.line);
    row_.add(Token::outcome, entry.op == Op::below ? 1 : 0);
    guards_.push_back(number);
    after_last_branch_ = after_last_ = place.entry + 1;
  }

  void read_term(Index number, bool may_stand_alone) {
    const Addend& term = addends_.terms[number];
    if (!guards_.empty() && join_branch(term)) {
      terms_.push_back(number);
      after_last_branch_ = after_last_ = term.place + 1;
      return;
    }
    finish();
    if (may_stand_alone) stand_alone(number);
    after_last_ = term.place + 1;
  }

  /// Ends the pass that is being read, if there is one.
  void finish() {
    if (guards_.empty() && terms_.empty()) return;
    if (Path* path = path_of_row()) {
      ++path->rows;
      for (std::size_t i = 0; i < row_.numbers.size(); ++i) path->numbers[i].add(row_.numbers[i]);
      for (std::size_t i = 0; i < row_.leaves.size(); ++i) path->leaves[i].add(row_.leaves[i]);
      const auto pass = static_cast<Index>(passes_.path_of.size());
      passes_.path_of.push_back(static_cast<std::uint8_t>(path - passes_.paths.data()));
      passes_.offset_of.push_back(offset_);
      for (const Index guard : guards_) passes_.pass_of_guard[guard] = pass;
      for (const Index term : terms_) passes_.pass_of_term[term] = pass;
    }
    guards_.clear();
    terms_.clear();
  }

 private:
  using Token = Row::Token;
  /// The variables that a comparison is about, in rising order; 0 stands for a constant.
  using Subject = std::pair<Index, Index>;

  struct Described {
    Index slot, token;
    bool is_leaf;
  };
  struct Size {
    std::size_t tokens, numbers, leaves, described;
  };

  static constexpr std::size_t most_tokens = 400;
  static constexpr std::size_t most_paths = 256;
  static constexpr Index widest_product = 4096;

  [[nodiscard]] Size size() const {
    return {row_.tokens.size(), row_.numbers.size(), row_.leaves.size(), described_.size()};
  }
  void shrink_to(Size size) {
    row_.tokens.resize(size.tokens);
    row_.numbers.resize(size.numbers);
    row_.leaves.resize(size.leaves);
    described_.resize(size.described);
  }

  /// Starts a pass that may compute for itself what entries from `first` on do.
  void start(Index first) {
    shrink_to({});
    first_ = std::min<Index>(first, entries_.size());
    first_slot_ = first_ == 0 ? inputs_ + 1 : entries_[first_ - 1].result + result_count(entries_[first_ - 1]);
    offset_ = 0;
    has_whole_density_ = false;
  }

  /// The entry of this pass, from e back, that fills a slot; null if none does.
  [[nodiscard]] const Entry* maker_of(Index slot, Index e) const {
    const Entry* entry = entries_.data() + std::min<std::size_t>(e + 1, entries_.size());
    const Entry* const first = entries_.data() + first_;
    while (entry > first && entry[-1].result > slot) --entry;
    return entry > first && slot - entry[-1].result < result_count(entry[-1]) ? entry - 1 : nullptr;
  }

  /// `if (fabs(r) < 1) ... else if (r < 0)` has one subject.
  [[nodiscard]] Subject subject_of(Index guard) const {
    const auto stripped = [&](Range side) {
      Index slot = side.constant ? 0 : side.start;
      for (Index back = 1; back <= std::min<std::size_t>(guard, most_tokens); ++back) {
        const Entry& entry = entries_[guard - back];
        if (slot <= inputs_ || entry.result < slot || addends_.is_read_from_afar[slot]) break;
        const bool keeps_subject = entry.op == Op::fabs || entry.op == Op::negate || entry.op == Op::square;
        if (entry.result == slot && entry.count == 0 && keeps_subject) slot = entry.left;
      }
      return slot;
    };
    const Index left = stripped(left_of(entries_[guard]));
    const Index right = stripped(right_of(entries_[guard]));
    return {std::min(left, right), std::max(left, right)};
  }

  void add_number(double number) {
    row_.numbers.push_back(number);
    row_.add(Token::number);
  }

  bool describe_operands(const Entry& entry, Index e) {
    const auto operand = [&](Range range) {
      if (!range.constant) return describe(range.start, e);
      add_number(tape_.values()[range.start]);
      return true;
    };
    return operand(left_of(entry)) && (is_unary(entry.op) || operand(right_of(entry)));
  }

  /// Adds the tokens of a slot that entry e reads. Returns false if the row has grown too large.
  bool describe(Index slot, Index e) {
    if (row_.tokens.size() > most_tokens) return false;
    for (std::size_t i = described_.size(); i-- > 0;) {
      if (described_[i].slot != slot) continue;
      if (i < described_earlier_) {
        shares_anything_ = true;
        shares_work_ = shares_work_ || !described_[i].is_leaf || slot == subject_.first || slot == subject_.second;
      }
      row_.add(Token::repeat, described_[i].token);
      return true;
    }
    bool is_leaf = slot < first_slot_ || addends_.is_read_from_afar[slot];
    if (!is_leaf) {
      const Entry* maker = maker_of(slot, e);
      if (maker == nullptr) {  // A constant argument of a density.
        add_number(tape_.values()[slot]);
        return true;
      }
      is_leaf = !is_step(*maker);
      if (!is_leaf && !describe_step(*maker)) return false;
    }
    if (is_leaf) {
      row_.leaves.push_back(slot);
      row_.add(Token::leaf);
    }
    described_.push_back({slot, static_cast<Index>(row_.tokens.size() - 1), is_leaf});
    return true;
  }

  /// Whether a row can hold it: an operation or a density on single values, or data times a vector.
  [[nodiscard]] bool is_step(const Entry& entry) const {
    if (entry.count == 0) return true;
    if (entry.op == Op::dot)
      return (left_of(entry).constant || right_of(entry).constant) && entry.count <= widest_product;
    if (entry.op != Op::large || entry.count != 1) return false;
    const Outline outline = tape_.large(entry).outline();
    const auto is_single_variable = [](Range operand) { return operand.shared && !operand.constant; };
    return outline.kernel != nullptr && outline.shape[0] == 1 &&
           std::all_of(outline.operands.begin(), outline.operands.begin() + outline.arity, is_single_variable);
  }

  bool describe_step(const Entry& entry) {
    const auto e = static_cast<Index>(&entry - entries_.data());
    if (entry.count == 0) {
      if (!describe_operands(entry, e)) return false;
      row_.add(Token::elementary, static_cast<Index>(entry.op));
    } else if (entry.op == Op::dot) {
      const bool is_left_data = left_of(entry).constant;
      const double* data = tape_.at(is_left_data ? left_of(entry) : right_of(entry));
      row_.numbers.insert(row_.numbers.end(), data, data + entry.count);
      for (Index i = 0; i < entry.count; ++i) row_.leaves.push_back((is_left_data ? entry.right : entry.left) + i);
      row_.add(Token::sum_of_leaves, entry.count);
    } else {
      return describe_density(entry, e);
    }
    return true;
  }

  bool describe_density(const Entry& entry, Index e) {
    const Outline outline = tape_.large(entry).outline();
    const Kernel* kernel = outline.kernel;
    bool is_count_constant = false;
    for (int i = 0; i < outline.arity; ++i) {
      if (!describe(outline.operands.at(i).start, e)) return false;
      if (i == 0) is_count_constant = Row::token_of(row_.tokens.back()) == Token::number;
    }
    const Kernel::Parts& parts = kernel->parts;
    const bool sheds_rest = parts.rest != nullptr && parts.rest->arity == 1 && parts.rest_arguments[0] == 0 &&
                            is_count_constant && single_term_ != nullptr && single_term_->slot == entry.result;
    if (sheds_rest) {
      const double count = tape_.values()[outline.operands[0].start];
      const auto [known, is_new] = rests_[parts.rest].try_emplace(count);
      if (is_new) parts.rest->evaluate_one(0, &count, &known->second);
      offset_ += single_term_->weight * known->second;
      kernel = parts.main;
    }
    has_whole_density_ = has_whole_density_ || (parts.rest != nullptr && !sheds_rest);
    auto known = std::ranges::find(passes_.kernels, kernel);
    if (known == passes_.kernels.end()) known = passes_.kernels.insert(known, kernel);
    row_.add(Token::kernel, static_cast<Index>(known - passes_.kernels.begin()));
    return true;
  }

  void end_term(double weight, double offset) {
    add_number(weight);
    row_.add(Token::elementary, static_cast<Index>(Op::multiply));
    add_number(offset);
    row_.add(Token::elementary, static_cast<Index>(Op::add));
    row_.add(Token::term);
  }

  /// A term belongs to the branch before it if it builds on the same work. The first need only read the same variable.
  bool join_branch(const Addend& term) {
    const Size before = size();
    described_earlier_ = described_.size();
    shares_anything_ = shares_work_ = false;
    const bool follows_comparison = Row::token_of(row_.tokens.back()) == Token::outcome;
    if (!describe(term.slot, term.place) || !(follows_comparison ? shares_anything_ : shares_work_)) {
      shrink_to(before);
      return false;
    }
    end_term(term.weight, term.offset);
    return true;
  }

  void stand_alone(Index number) {
    const Addend& term = addends_.terms[number];
    start(after_last_);
    single_term_ = &term;
    if (describe(term.slot, term.place) && row_.tokens.size() > 1) {
      end_term(term.weight, 0);
      offset_ += term.offset;
      terms_.push_back(number);
      finish();
    }
    single_term_ = nullptr;
  }

  /// Null if there are too many.
  Path* path_of_row() {
    std::vector<Path>& paths = passes_.paths;
    for (const std::size_t recent : recent_paths_) {
      if (recent < paths.size() && paths[recent].tokens == row_.tokens) return &paths[recent];
    }
    const std::size_t found = std::ranges::find(paths, row_.tokens, &Path::tokens) - paths.begin();
    if (found == most_paths) return nullptr;
    if (found == paths.size()) {
      Path& path = paths.emplace_back();
      path.tokens = row_.tokens;
      path.numbers.resize(row_.numbers.size());
      path.leaves.resize(row_.leaves.size());
      path.entries_a_row = std::ranges::count(described_, false, &Described::is_leaf) + guards_.size();
      path.branches = !guards_.empty();
      path.has_whole_density = has_whole_density_;
    }
    recent_paths_ = {found, recent_paths_[0], recent_paths_[1]};
    return &paths[found];
  }

  const Tape& tape_;
  std::span<const Entry> entries_;
  std::size_t inputs_;
  const Addends& addends_;
  Passes& passes_;
  Index after_last_ = 0;         ///< The entry after the last term or comparison.
  Index after_last_branch_ = 0;  ///< The entry after the last pass that had a comparison.
  std::array<std::size_t, 3> recent_paths_{};
  std::unordered_map<const Kernel*, std::unordered_map<double, double>> rests_;  ///< By count.

  // Of the pass that is being read.
  Row row_;
  std::vector<Described> described_;
  std::vector<Index> guards_, terms_;
  Index first_ = 0, first_slot_ = 0;
  Subject subject_;
  double offset_ = 0;
  bool has_whole_density_ = false;
  const Addend* single_term_ = nullptr;

  // Of the term that is being read.
  std::size_t described_earlier_ = 0;
  bool shares_anything_ = false, shares_work_ = false;
};

}  // namespace

Passes::Passes(const Tape& tape, std::size_t inputs, const Addends& addends,
               const std::set<std::uint32_t>& branching_lines, bool takes_single_terms)
    : pass_of_term(addends.terms.size(), none), pass_of_guard(tape.guards().size(), none) {
  PassReader reader(tape, inputs, addends, *this);
  const std::span<const GuardPlace> guards = tape.guards();
  Index term = 0;
  for (Index guard = 0; guard <= guards.size(); ++guard) {
    const Index entry = guard < guards.size() ? guards[guard].entry : none;
    for (; term < addends.terms.size() && addends.terms[term].place < entry; ++term)
      reader.read_term(term, takes_single_terms);
    const bool is_order = entry != none && tape.entries()[entry].op < Op::equal;
    if (is_order && branching_lines.contains(guards[guard].line)) {
      reader.read_guard(guard);
    } else {
      reader.finish();
    }
  }
}

}  // namespace admb
