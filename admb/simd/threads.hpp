#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <vector>

namespace admb {

constexpr int most_threads = 256;

/// How many threads large loops may use; by default, one a core.
void set_thread_count(int count);
[[nodiscard]] int thread_count();

/// Calls task(i, thread) for i = 0..count-1, spread over the threads, but no more than `thread_limit` of them.
/// If a task throws, those after it may be left out. When the others have ended, the caller gets the exception of the
/// first task that threw, as it would from a plain loop.
void run_in_parallel(std::size_t count, const std::function<void(std::size_t, int)>& task,
                     int thread_limit = most_threads);

/// Long loops are cut into tiles of this many rows. Sums are taken tile by tile and the tiles' totals added in order,
/// so that no result depends on the number of threads.
constexpr std::size_t tile_rows = 4096;
[[nodiscard]] constexpr std::size_t tile_count(std::size_t rows) { return (rows + tile_rows - 1) / tile_rows; }

/// Fewer are not worth waking a thread for.
constexpr std::size_t least_rows_for_threads = 8 * tile_rows;

template <class Work>
[[gnu::noinline]] void for_several_tiles(std::size_t rows, Work work) {
  const auto one_tile = [&](std::size_t tile, int /*thread*/) {
    work(tile * tile_rows, std::min(rows, (tile + 1) * tile_rows));
  };
  if (rows >= least_rows_for_threads) return run_in_parallel(tile_count(rows), one_tile);
  for (std::size_t tile = 0; tile < tile_count(rows); ++tile) one_tile(tile, 0);
}

/// Calls work(first, last) for each tile of `rows`.
template <class Work>
[[gnu::always_inline]] inline void for_each_tile(std::size_t rows, const Work& work) {
  if (rows <= tile_rows) [[likely]]
    return work(0, rows);
  for_several_tiles(rows, work);
}

/// A sum that carries its rounding errors along (by Knuth's two-sum).
class CompensatedSum {
 public:
  void add(double term) {
    const double next = total_ + term;
    const double taken = next - total_;
    error_ += (total_ - (next - taken)) + (term - taken);
    total_ = next;
  }
  [[nodiscard]] double value() const { return error_ == error_ ? total_ + error_ : total_; }

 private:
  double total_ = 0;
  double error_ = 0;
};

template <class Part>
[[gnu::noinline]] double sum_over_several_tiles(std::size_t rows, Part part) {
  std::vector<double> parts(tile_count(rows));
  for_each_tile(rows, [&](std::size_t first, std::size_t last) { parts[first / tile_rows] = part(first, last); });
  CompensatedSum total;
  for (const double value : parts) total.add(value);
  return total.value();
}

/// Adds up part(first, last) over the tiles of `rows`.
template <class Part>
[[nodiscard, gnu::always_inline]] inline double sum_over_tiles(std::size_t rows, const Part& part) {
  return rows <= tile_rows ? part(0, rows) : sum_over_several_tiles(rows, part);
}

}  // namespace admb
