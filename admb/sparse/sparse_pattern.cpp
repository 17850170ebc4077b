// Where a Cholesky factor has its entries.
#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>
#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "admb/sparse/sparse_cholesky.hpp"

namespace admb {
namespace {

constexpr Index none = UINT32_MAX;
constexpr std::size_t most_fill_of_all = 1'000'000'000;

std::vector<Index> minimum_degree_places(Index size, std::span<const Position> pattern) {
  std::vector<Eigen::Triplet<float>> entries;
  entries.reserve(pattern.size());
  for (const auto [row, column] : pattern) entries.emplace_back(row, column, 1);
  Eigen::SparseMatrix<float> lower(size, size);
  lower.setFromTriplets(entries.begin(), entries.end());
  Eigen::AMDOrdering<int>::PermutationType order;
  Eigen::AMDOrdering<int>()(lower.selfadjointView<Eigen::Lower>(), order);
  std::vector<Index> places(size);
  for (Index place = 0; place < size; ++place) places[order.indices()[place]] = place;
  return places;
}

}  // namespace

SparseCholesky::SparseCholesky(Index size, std::span<const Position> pattern) : size_(size), places_(size) {
  std::iota(places_.begin(), places_.end(), 0);
  if (!analyse(pattern, pattern.size() + pattern.size() / 4)) {
    places_ = minimum_degree_places(size, pattern);
    if (!analyse(pattern, most_fill_of_all)) throw std::length_error("the factor is too large");
  }
  entry_places_.reserve(pattern.size());
  for (const auto [row, column] : pattern) {
    const auto [low, high] = std::minmax(places_[row], places_[column]);
    entry_places_.push_back(static_cast<Index>(find(high, low)));
  }
  factor_.resize(fill());
  find_panels();
}

/// A row of L holds what lies on the paths, up the elimination tree, from that row's entries of A (Liu 1990).
bool SparseCholesky::analyse(std::span<const Position> pattern, std::size_t most_fill) {
  std::vector<std::size_t> row_ends(size_ + 1);
  for (const auto [row, column] : pattern) ++row_ends[std::max(places_[row], places_[column]) + 1];
  std::partial_sum(row_ends.begin(), row_ends.end(), row_ends.begin());
  std::vector<Index> columns(pattern.size());
  for (const auto [row, column] : pattern) {
    const auto [low, high] = std::minmax(places_[row], places_[column]);
    columns[row_ends[high]++] = low;
  }

  std::vector<Index> parents(size_, none);
  const auto for_each_entry = [&](const auto& visit) {
    std::vector<Index> last_rows(size_, none);
    std::size_t count = 0;
    for (std::size_t row = 0, k = 0; row < size_ && count <= most_fill; ++row) {
      visit(last_rows[row] = row, row);
      for (++count; k < row_ends[row]; ++k) {
        for (Index column = columns[k]; last_rows[column] != row; column = parents[column], ++count) {
          visit(last_rows[column] = row, column);
          if (parents[column] == none) parents[column] = row;
        }
      }
    }
    return count <= most_fill;
  };
  starts_.assign(size_ + 2, 0);
  if (!for_each_entry([&](Index /*row*/, Index column) { ++starts_[column + 2]; })) return false;
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  rows_.resize(starts_.back());
  return for_each_entry([&](Index row, Index column) { rows_[starts_[column + 1]++] = row; });
}

void SparseCholesky::find_panels() {
  constexpr Index widest = 48;
  const auto length = [&](Index column) { return starts_[column + 1] - starts_[column]; };
  for (Index j = 0; j < size_; ++j) {
    const bool joins =
        j > 0 && panels_.back().width < widest && length(j - 1) == length(j) + 1 && rows_[starts_[j - 1] + 1] == j;
    if (joins) {
      ++panels_.back().width;
    } else {
      panels_.push_back({j, 1});
    }
  }
}

std::size_t SparseCholesky::find(Index row, Index column) const {
  return std::lower_bound(&rows_[starts_[column]], rows_.data() + starts_[column + 1], row) - rows_.data();
}

}  // namespace admb
