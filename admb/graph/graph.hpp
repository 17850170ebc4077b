#pragma once

#include <array>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

#include "admb/base/reserve.hpp"
#include "admb/kernels/kernel.hpp"
#include "admb/tape/tape.hpp"

namespace admb {

/// A node's number or, with the top bit set, a constant's.
using Ref = std::uint32_t;
constexpr Ref constant_bit = 0x80000000U;
[[nodiscard]] constexpr bool is_constant(Ref ref) { return ref >= constant_bit; }

struct Loops;
class ReadValues;
class ResidentWork;

/// A count, as an index that cannot pass for a constant.
inline Index checked(std::size_t size) {
  if (size >= constant_bit) throw std::length_error("the graph is too large");
  return static_cast<Index>(size);
}

/// One number of a computation.
struct Node {
  enum class Kind : std::uint8_t {
    input,
    elementary,
    kernel,   ///< `tag` says which.
    jet,      ///< A kernel with its partials up to the second, which only its elements read.
    element,  ///< Result number fields[1] of the large node or jet fields[0].
    // The rest have fields[1] operands, which start at fields[0] in the graph's lists.
    sum,       ///< Of the operands times coefficients, which start at fields[2]; `tag` says where.
    large,     ///< The graph's large operation number fields[2], on the elements of its operands that are not constant.
    resident,  ///< Its resident work number fields[2], on these inputs. An array block's may be later nodes.
    list       ///< A root that stands for several outputs, and is not computed.
  };
  enum Coefficients : std::uint16_t { ones, in_graph, on_tape };

  Kind kind;
  Op op{};
  std::uint16_t tag = 0;
  std::array<Ref, 3> fields{};
};

/// A recording taken apart into single numbers, so that its loops can be put together again in another way. It refers
/// to the tape's data and large operations, and must not outlive the recording.
struct Graph {
  struct Options {
    /// Sums over vectors of at least so many rows are fused, and row operations of that size go into array blocks.
    std::size_t least_rows = SIZE_MAX;
    /// For a graph that will be differentiated in random effects, and so should show which terms link them and which
    /// have constant curvature: a product with a constant zero becomes that zero, and the normal density is written
    /// out.
    bool shows_sparsity = false;
    /// These take the place of the entries that they were made from.
    const Loops* loops = nullptr;
    /// Constants that are among these follow the variables that they were read from. Nothing is then fused whole.
    const ReadValues* read_values = nullptr;
    /// So many inputs, from this one on, are not the recording's. Each stands for the constants that hold its mark.
    Index spares = 0, first_spare = 0;
  };

  /// Merges repeated expressions and folds constants. The root is `output` plus the guards for which `keeps_guard`, in
  /// the tape's order, is true; nodes 0 to inputs - 1 are the inputs. Fills `named` with the nodes of `others`. Throws
  /// std::length_error if it is too large.
  Graph(const Tape& tape, std::size_t inputs, Cell output, const std::vector<bool>& keeps_guard, Options options,
        std::span<const Cell> others = {});
  ~Graph();

  /// A NaN that no arithmetic makes, with the number of a spare input in its low half.
  static constexpr std::uint64_t spare_tag = 0x7ffd5a5a;
  [[nodiscard]] static double mark_of_spare(Index number) { return std::bit_cast<double>(spare_tag << 32U | number); }
  [[nodiscard]] static std::optional<Index> spare_marked_by(double value) {
    const auto bits = std::bit_cast<std::uint64_t>(value);
    return bits >> 32U == spare_tag ? std::optional(static_cast<Index>(bits)) : std::nullopt;
  }

  [[nodiscard]] std::span<const Ref> operands(Ref ref) const {
    const Node& node = nodes[ref];
    if (node.kind >= Node::Kind::sum) return {lists.data() + node.fields[0], node.fields[1]};
    int count = 0;
    if (node.kind == Node::Kind::elementary) {
      count = arity_of(node.op);
    } else if (node.kind == Node::Kind::kernel || node.kind == Node::Kind::jet) {
      count = kernels[node.tag]->arity;
    } else if (node.kind == Node::Kind::element) {
      count = 1;
    }
    return {node.fields.data(), static_cast<std::size_t>(count)};
  }
  /// Of a sum; null if they are all 1.
  [[nodiscard]] const double* coefficients(const Node& sum) const {
    if (sum.tag == Node::ones) return nullptr;
    return sum.tag == Node::on_tape ? tape.at({sum.fields[2]}) : &constants[sum.fields[2]];
  }
  [[nodiscard]] double constant(Ref ref) const { return constants[ref - constant_bit]; }

  Ref add(Node node) {
    nodes.push_back(node);
    return checked(nodes.size() - 1);
  }
  Ref add_constant(double value) {
    if (const std::optional<Index> spare = spare_marked_by(value); spare && *spare < spares)
      return first_spare + *spare;
    constants.push_back(value);
    return constant_bit + checked(constants.size() - 1);
  }
  [[nodiscard]] std::uint16_t number_of(const Kernel& kernel);
  /// Adds the node of a fused sum or an array block.
  Ref add_resident(std::unique_ptr<ResidentWork> work, std::span<const Ref> inputs);
  /// Returns where the list starts.
  Index add_list(std::span<const Ref> refs);
  [[nodiscard]] Node make_sum(std::span<const Ref> terms, std::span<const double> coefficients);

  /// For each node, how often those that the root depends on use it; the root counts as used once.
  [[nodiscard]] std::vector<Index> count_uses() const;

  const Tape& tape;
  std::size_t inputs;
  Ref root = 0;
  std::vector<Ref> named;
  std::vector<Node> nodes;
  std::vector<Ref> lists;
  std::vector<double> constants;
  std::vector<const Kernel*> kernels;
  std::vector<const LargeOperation*> large_operations;
  std::vector<std::unique_ptr<ResidentWork>> resident_work;  ///< Fused sums and array blocks.
  Index spares, first_spare;                                 ///< See Options.
};

/// Turns chains of additions, subtractions and scalings into sums, in which like terms are one.
void gather_sums(Graph& graph);

/// Finds sums with at least `least_rows` terms that are made alike, and replaces those terms with a FusedSum.
void fuse_rows(Graph& graph, std::size_t least_rows);

/// Fills a tape with the graph, its inputs first, with like operations side by side in vector entries. Returns the
/// root's slot.
[[nodiscard]] Index schedule(const Graph& graph, Tape& tape);

struct Stages {
  std::vector<Index> outputs;  ///< The slots of the root's list.
  /// Where each stage starts among the tape's entries and slots, and then where the last one ends.
  std::vector<std::size_t> first_entries, first_slots;
};

/// The same for a graph whose root is a list, in `count` stages that can be run apart. `stages` gives each node's,
/// which is not before those of its operands.
[[nodiscard]] Stages schedule(const Graph& graph, std::span<const std::uint8_t> stages, std::size_t count, Tape& tape);

}  // namespace admb
