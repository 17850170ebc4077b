#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "admb/sparse/triangular_factor.hpp"

namespace admb {

/// Up to 16 neighbouring columns of L that have the same rows. They are held row after row, from the square on the
/// diagonal down, and each row is padded to whole SIMD vectors.
struct Panel {
  Index first_column, width;
  Index height;     ///< With the square.
  Index row_start;  ///< In Panels::rows.
  Index start;      ///< Among L's numbers.
  Index skipped;    ///< The columns of its supernode that come before it.

  [[nodiscard]] Index stride() const { return width > half_panel ? widest_panel : half_panel; }
  [[nodiscard]] PanelShape shape() const { return {width, height, stride()}; }
};

/// Some rows of one panel are columns of a later one, which it therefore updates.
struct PanelLink {
  Index source, target;
  Index first, count;  ///< Those rows, among the source's.
  /// Where Panels::relative_rows says, for the source's rows from the first on, which rows of the target's supernode
  /// they are.
  Index relative_start;
};

/// Which panels have been dealt with in one pass of several threads.
class PanelProgress {
 public:
  explicit PanelProgress(std::size_t count) : is_done_(count) {}

  void finish(Index panel) { is_done_[panel].store(true, std::memory_order_release); }
  void wait_for(Index panel) const {
    while (!is_done_[panel].load(std::memory_order_acquire)) std::this_thread::yield();
  }

 private:
  std::vector<std::atomic<bool>> is_done_;
};

/// The layout of a supernodal factor. A *supernode* is a run of columns with the same rows; like ones are merged, at
/// the price of some zeros, and each is cut into panels.
struct Panels {
  /// Throws std::length_error if L is too large.
  Panels(const Adjacency& graph, std::span<const Position> pattern, const Elimination& elimination);

  [[nodiscard]] std::span<const Index> rows_of(const Panel& panel) const {
    return {rows.data() + panel.row_start, panel.height};
  }
  /// Both with rising numbers of the other panel.
  [[nodiscard]] std::span<const PanelLink> links_from(Index panel) const {
    return {by_source.data() + source_starts[panel], by_source.data() + source_starts[panel + 1]};
  }
  [[nodiscard]] std::span<const PanelLink> links_to(Index panel) const {
    return {by_target.data() + target_starts[panel], by_target.data() + target_starts[panel + 1]};
  }
  /// Where L holds an entry; no_index if it has none there.
  [[nodiscard]] Index find(Position position) const;

  enum class Direction : std::uint8_t { forward, backward };
  /// Calls work(panel, progress) for each panel, on several threads if the pass takes long enough. The work must wait
  /// for each panel whose results it reads: going forward the sources of its links, and going backward their targets.
  void for_each(Direction direction, double time, const std::function<void(Index, const PanelProgress&)>& work) const;

  /// An entry of the pattern, and where L holds it.
  struct Entry {
    Index number, place;
  };
  /// Neighbouring panels that one thread takes at a time.
  struct Task {
    Index first, end;
  };

  std::vector<Index> places;  ///< By row of the pattern, its row of L.
  std::vector<Panel> list;
  std::vector<Index> panel_of;  ///< By column.
  std::vector<Index> rows, relative_rows;
  std::vector<Index> counting;  ///< 0, 1, 2 and so on, for as many rows as any panel has.
  std::vector<PanelLink> by_source, by_target;
  std::vector<Index> source_starts, target_starts;
  std::vector<Entry> entries;  ///< Panel by panel.
  std::vector<Index> entry_starts;
  std::vector<Task> tasks;  ///< Each after all that it waits for, going forward.
  TriangularFactor::Costs costs{};
};

}  // namespace admb
