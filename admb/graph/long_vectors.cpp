#include "admb/graph/long_vectors.hpp"

#include <algorithm>

namespace admb {
namespace {

constexpr int deepest = 100;  // Entries that wait behind one another, each of which takes a call on the stack.
constexpr std::size_t most_vectors = 200;  // In a row.

Outline outline_of(const Entry& entry, const Tape& tape) {
  if (entry.op == Op::large) return tape.large(entry).outline();
  return {Outline::Kind::other, arity_of(entry.op), {left_of(entry), right_of(entry)}};
}

}  // namespace

bool LongVectors::put_aside(const Entry& entry) {
  const Outline outline = outline_of(entry, tape_);
  const bool is_data_times_vector =
      outline.kind == Outline::Kind::product && outline.operands[0].constant && outline.shape[2] == 1;
  if (entry.op >= Op::sum && outline.kind != Outline::Kind::kernel_rows && !is_data_times_vector) return false;
  int depth = 0;
  for (const Range operand : std::span(outline.operands.data(), outline.arity)) {
    const Entry* maker = operand.constant ? nullptr : maker_of(operand.start);
    if (maker != nullptr)
      depth = std::max(depth, 1 + depths_[std::ranges::lower_bound(entries_, maker) - entries_.begin()]);
  }
  if (depth > deepest) return false;
  entries_.push_back(&entry);
  depths_.push_back(depth);
  return true;
}

const Entry* LongVectors::maker_of(Index slot) const {
  const auto after = std::ranges::upper_bound(entries_, slot, {}, &Entry::result);
  return after != entries_.begin() && slot - after[-1]->result < after[-1]->count ? after[-1] : nullptr;
}

void VectorRow::add_number(const double* first, std::size_t step) {
  row_.numbers.push_back(*first);
  sources_.push_back({first, step});
}

void VectorRow::add_single(Index slot) {
  const Ref ref = node_of_(slot);
  if (is_constant(ref)) {
    add_number(graph_.tape.values() + slot, 0);
    row_.add(Row::Token::number);
  } else {
    row_.leaves.push_back(ref);
    row_.add(Row::Token::leaf);
  }
}

bool VectorRow::add_results(const Entry& entry) {
  const Outline outline = outline_of(entry, graph_.tape);
  if (outline.kind == Outline::Kind::product) {
    const Index inner = outline.shape[1];
    for (Index j = 0; j < inner; ++j) add_single(outline.operands[1].start + j);
    for (Index j = 0; j < inner; ++j) add_number(graph_.tape.at(outline.operands[0]) + j, inner);
    row_.add(Row::Token::sum, inner);
    return true;
  }
  for (const Range operand : std::span(outline.operands.data(), outline.arity)) {
    if (!add(operand)) return false;
  }
  if (outline.kernel != nullptr) {
    add(*outline.kernel);
  } else {
    add(entry.op);
  }
  return true;
}

bool VectorRow::add(Range operand) {
  if (operand.shared && !operand.constant) {
    add_single(operand.start);
    return true;
  }
  if (const auto known = tokens_.find({operand.constant, operand.start}); known != tokens_.end()) {
    row_.add(Row::Token::repeat, known->second);
    return true;
  }
  if (operand.constant) {
    add_number(graph_.tape.at(operand), operand.shared ? 0 : 1);
    row_.add(Row::Token::number);
  } else {
    const Entry* maker = vectors_.maker_of(operand.start);
    if (maker == nullptr || maker->result != operand.start || maker->count != rows_ || !add_results(*maker))
      return false;
  }
  tokens_[{operand.constant, operand.start}] = static_cast<Index>(row_.tokens.size() - 1);
  return tokens_.size() <= most_vectors;
}

std::optional<Ref> VectorRow::fuse() {
  Shape shape(row_);
  shape.rows = rows_;
  for (std::size_t i = 0; i < sources_.size(); ++i) {
    const auto [first, step] = sources_[i];
    std::size_t row = 1;
    while (step != 0 && row < rows_ && first[row * step] == *first) ++row;
    shape.number_varies[i] = step != 0 && row < rows_ ? 1 : 0;
  }
  Fuser fuser(graph_.kernels, shape);
  if (!fuser.is_practical()) return std::nullopt;
  fuser.take_columns_from(sources_);
  return fuser.finish(graph_, {});
}

}  // namespace admb
