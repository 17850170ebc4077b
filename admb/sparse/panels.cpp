#include "admb/sparse/panels.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "admb/simd/threads.hpp"

namespace admb {
namespace {

Index as_index(std::size_t count) {
  if (count >= no_index) throw std::length_error("the factor is too large");
  return static_cast<Index>(count);
}

/// What a supernode costs in a fit, in units of one number that it holds.
double supernode_cost(Index width, Index rows_below) {
  constexpr double overhead = 100, multiplications_a_number = 60;
  const Index whole_vectors = (width + half_panel - 1) / half_panel;
  const double padded = whole_vectors * half_panel;
  const double below = rows_below;
  const double numbers = padded * (below + (width + std::min(width, widest_panel)) / 2.0);
  const double multiplications = padded * (below * (below + width) + width * (width / 3.0)) / 2;
  return overhead + numbers + multiplications / multiplications_a_number;
}

/// By column of the elimination, the last column of its supernode.
std::vector<Index> find_supernodes(const Elimination& elimination) {
  const auto size = static_cast<Index>(elimination.order.size());
  const std::vector<Index>& heights = elimination.heights;
  std::vector<Index> lasts(size);  // Until the end, any later column of the same supernode.
  std::iota(lasts.begin(), lasts.end(), 0);
  const auto follow_to_ends = [&] {
    for (Index column = size; column-- > 0;) lasts[column] = lasts[lasts[column]];
  };
  std::vector<Index> widths(size, 1);
  std::vector<Index> children;  // The supernodes that have a parent.
  for (Index column = 0; column < size; ++column) {
    const Index parent = elimination.parents[column];
    if (parent == no_index) continue;
    if (widths[parent] == 1 && heights[column] == heights[parent] + 1) {
      lasts[column] = parent;
      widths[parent] += widths[column];
    } else {
      children.push_back(column);
    }
  }
  follow_to_ends();

  const auto parent_of = [&](Index child) { return lasts[elimination.parents[child]]; };
  std::ranges::stable_sort(children, {}, [&](Index child) { return std::pair(parent_of(child), ~heights[child]); });
  for (const Index child : children) {
    const Index parent = parent_of(child);
    const double apart =
        supernode_cost(widths[child], heights[child]) + supernode_cost(widths[parent], heights[parent]);
    if (supernode_cost(widths[child] + widths[parent], heights[parent]) > apart) continue;
    lasts[child] = parent;
    widths[parent] += widths[child];
  }
  follow_to_ends();
  return lasts;
}

/// Supernodes in an order in which each subtree is one run.
struct Supernodes {
  Supernodes(const Adjacency& graph, const Elimination& elimination) : order(elimination.order) {
    const Index size = graph.size();
    const std::vector<Index> lasts = find_supernodes(elimination);
    const auto parent_of = [&](Index last) {
      return elimination.parents[last] == no_index ? size : lasts[elimination.parents[last]];
    };
    std::vector<Index> subtree_sizes(size + 1);
    for (Index column = 0; column < size; ++column) {
      if (lasts[column] == column) subtree_sizes[parent_of(column)] += ++subtree_sizes[column];
    }
    std::vector<Index> numbers(size + 1);
    std::vector<Index> free_ends(size + 1, subtree_sizes[size]);  // Of the numbers that are left for its subtrees.
    for (Index column = size; column-- > 0;) {
      if (lasts[column] != column) continue;
      numbers[column] = free_ends[column] = free_ends[parent_of(column)] - 1;
      free_ends[parent_of(column)] -= subtree_sizes[column];
    }
    const std::vector<Index> old_places = places_in(order);
    starts = sort_by_counting(order, subtree_sizes[size], [&](Index row) { return numbers[lasts[old_places[row]]]; });
    sort_wide_ones(graph);
  }

  /// Puts a supernode's columns in the order of their first neighbours. Those that one subtree updates then lie
  /// together, in few panels.
  void sort_wide_ones(const Adjacency& graph) {
    std::vector<Index> places = places_in(order);
    std::vector<Index> keys(graph.size());
    for (Index node = 0; node < count(); ++node) {
      if (starts[node + 1] - starts[node] <= widest_panel) continue;
      const std::span<Index> columns(order.data() + starts[node], order.data() + starts[node + 1]);
      for (const Index row : columns) {
        keys[row] = starts[node];
        for (const Index neighbour : graph.of(row)) keys[row] = std::min(keys[row], places[neighbour]);
      }
      std::ranges::stable_sort(columns, {}, [&](Index row) { return keys[row]; });
      for (Index place = starts[node]; place < starts[node + 1]; ++place) places[order[place]] = place;
    }
  }

  [[nodiscard]] Index count() const { return static_cast<Index>(starts.size() - 1); }

  std::vector<Index> order;   ///< By column of L, its row of the pattern.
  std::vector<Index> starts;  ///< By supernode, its first column.
};

/// A supernode has the rows of its own columns of the pattern, and those of its children.
void cut_into_panels(const Adjacency& graph, const Supernodes& supernodes, Panels& panels) {
  std::vector<Index>& rows = panels.rows;
  std::vector<Index> last_users(graph.size(), no_index);
  std::vector<Panel> orphans;  // The last panels of the supernodes whose parents are still to come.
  for (Index node = 0; node < supernodes.count(); ++node) {
    const Index first = supernodes.starts[node];
    const Index end = supernodes.starts[node + 1];
    const Index row_start = as_index(rows.size());
    const auto add_row = [&](Index row) {
      if (row >= first && std::exchange(last_users[row], node) != node) rows.push_back(row);
    };
    for (Index column = first; column < end; ++column) {
      add_row(column);
      for (const Index neighbour : graph.of(supernodes.order[column])) add_row(panels.places[neighbour]);
    }
    for (; !orphans.empty() && rows[orphans.back().row_start + orphans.back().width] < end; orphans.pop_back()) {
      for (Index i = 0; i < orphans.back().height; ++i) add_row(rows[orphans.back().row_start + i]);
    }
    std::sort(rows.begin() + row_start, rows.end());

    const Index height = as_index(rows.size()) - row_start;
    for (Index skipped = 0; skipped < end - first; skipped += widest_panel) {
      const Panel panel{first + skipped,     std::min(widest_panel, end - first - skipped), height - skipped,
                        row_start + skipped, static_cast<Index>(panels.costs.fill),         skipped};
      panels.costs.fill = as_index(panels.costs.fill + std::size_t{panel.height} * panel.stride());
      panels.panel_of.insert(panels.panel_of.end(), panel.width, static_cast<Index>(panels.list.size()));
      panels.list.push_back(panel);
    }
    if (height > end - first) orphans.push_back(panels.list.back());
    while (panels.counting.size() < height) panels.counting.push_back(static_cast<Index>(panels.counting.size()));
  }
}

void find_links(Panels& panels) {
  const auto count = static_cast<Index>(panels.list.size());
  for (Index source = 0; source < count; ++source) {
    panels.source_starts.push_back(as_index(panels.by_source.size()));
    const std::span<const Index> rows = panels.rows_of(panels.list[source]);
    for (Index first = panels.list[source].width, end = first; first < rows.size(); first = end) {
      const Index target = panels.panel_of[rows[first]];
      while (end < rows.size() && panels.panel_of[rows[end]] == target) ++end;
      panels.by_source.push_back({source, target, first, end - first, 0});
    }
  }
  panels.source_starts.push_back(as_index(panels.by_source.size()));

  // A panel's links to one supernode share a list.
  const auto supernode_of = [&](Index panel) { return panels.list[panel].row_start - panels.list[panel].skipped; };
  const PanelLink* before = nullptr;
  for (PanelLink& link : panels.by_source) {
    if (before != nullptr && before->source == link.source &&
        supernode_of(before->target) == supernode_of(link.target)) {
      link.relative_start = before->relative_start + before->count;
    } else {
      link.relative_start = as_index(panels.relative_rows.size());
      const std::span<const Index> theirs = panels.rows_of(panels.list[link.target]);
      auto found = theirs.begin();
      for (const Index row : panels.rows_of(panels.list[link.source]).subspan(link.first)) {
        if (*found != row) found = std::lower_bound(found, theirs.end(), row);
        panels.relative_rows.push_back(static_cast<Index>(found++ - theirs.begin()) + panels.list[link.target].skipped);
      }
    }
    before = &link;
  }
  panels.by_target = panels.by_source;
  panels.target_starts = sort_by_counting(panels.by_target, count, [](const PanelLink& link) { return link.target; });
}

void place_entries(std::span<const Position> pattern, Panels& panels) {
  const auto position_of = [&](const Panels::Entry& entry) {
    const auto [low, high] =
        std::minmax(panels.places[pattern[entry.number].row], panels.places[pattern[entry.number].column]);
    return Position{high, low};
  };
  panels.entries.resize(pattern.size());
  for (Index k = 0; k < pattern.size(); ++k) panels.entries[k].number = k;
  panels.entry_starts = sort_by_counting(panels.entries, panels.list.size(), [&](const Panels::Entry& entry) {
    return panels.panel_of[position_of(entry).column];
  });
  for (Panels::Entry& entry : panels.entries) entry.place = panels.find(position_of(entry));
}

double factorising_time(const Panels& panels, Index number) {
  constexpr double time_a_column = 30, time_a_link = 30, time_a_number = 1, time_a_multiplication = 0.06;
  const Panel& panel = panels.list[number];
  const double height = panel.height;
  const auto links = static_cast<double>(panels.links_from(number).size());
  return (time_a_column + time_a_number * height) * panel.stride() + time_a_link * links +
         time_a_multiplication * panel.width * height * height / 2;
}

/// Small subtrees need nothing from outside, and are taken whole. The panels above them are taken one by one, the
/// deepest first, so that neighbouring tasks lie in different branches.
void share_out(Panels& panels) {
  constexpr double least_subtrees = 64;
  const auto count = static_cast<Index>(panels.list.size());
  const auto parent_of = [&](Index panel) {
    if (panels.links_from(panel).empty()) return count;
    // A supernode's children all hang from its first panel, so that each subtree is one run.
    const Index target = panels.links_from(panel).front().target;
    return std::max(panel + 1, target - panels.list[target].skipped / widest_panel);
  };
  std::vector<double> subtree_times(count + 1);
  for (Index panel = 0; panel < count; ++panel)
    subtree_times[parent_of(panel)] += subtree_times[panel] += factorising_time(panels, panel);
  panels.costs.factorising = subtree_times[count];
  const double longest = subtree_times[count] / least_subtrees;

  std::vector<Index> upper;
  double of_task = 0;
  for (Index panel = 0, first = 0; panel < count; ++panel) {
    if (subtree_times[panel] > longest) {
      upper.push_back(panel);
      first = panel + 1;
    } else if (subtree_times[parent_of(panel)] > longest) {
      of_task += subtree_times[panel];
      if (of_task < longest / 2 && panel + 1 < count && subtree_times[panel + 1] <= longest) continue;
      panels.tasks.push_back({std::exchange(first, panel + 1), panel + 1});
      of_task = 0;
    }
  }
  std::vector<Index> depths(count + 1);
  for (Index panel = count; panel-- > 0;) depths[panel] = depths[parent_of(panel)] + 1;
  std::ranges::stable_sort(upper, std::greater(), [&](Index panel) { return depths[panel]; });
  for (const Index panel : upper) panels.tasks.push_back({panel, panel + 1});
}

}  // namespace

Panels::Panels(const Adjacency& graph, std::span<const Position> pattern, const Elimination& elimination) {
  constexpr double solving_time_a_number = 0.9;
  const Supernodes supernodes(graph, elimination);
  places = places_in(supernodes.order);
  cut_into_panels(graph, supernodes, *this);
  find_links(*this);
  place_entries(pattern, *this);
  share_out(*this);
  costs.solving = solving_time_a_number * static_cast<double>(costs.fill);
}

Index Panels::find(Position position) const {
  const Panel& panel = list[panel_of[position.column]];
  const std::span<const Index> its_rows = rows_of(panel);
  const auto found = std::ranges::lower_bound(its_rows, position.row);
  if (found == its_rows.end() || *found != position.row) return no_index;
  return panel.start + static_cast<Index>(found - its_rows.begin()) * panel.stride() + position.column -
         panel.first_column;
}

/// Tasks are claimed in order, so one that is waited for is always under way.
void Panels::for_each(Direction direction, double time,
                      const std::function<void(Index, const PanelProgress&)>& work) const {
  constexpr double least_time_a_thread = 250'000;
  const bool is_forward = direction == Direction::forward;
  PanelProgress progress(list.size());
  const auto run = [&](Task task) {
    for (Index i = 0; i < task.end - task.first; ++i) {
      const Index panel = is_forward ? task.first + i : task.end - 1 - i;
      work(panel, progress);
      progress.finish(panel);
    }
  };
  const auto threads = static_cast<std::size_t>(std::min<double>(thread_count(), time / least_time_a_thread));
  if (threads <= 1) return run({0, static_cast<Index>(list.size())});
  std::atomic<std::size_t> claimed = 0;
  run_in_parallel(threads, [&](std::size_t /*share*/, int /*thread*/) {
    for (std::size_t next = claimed++; next < tasks.size(); next = claimed++)
      run(tasks[is_forward ? next : tasks.size() - 1 - next]);
  });
}

}  // namespace admb
