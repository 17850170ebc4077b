#include "admb/sparse/orderings.hpp"

#include <algorithm>
#include <numeric>

#include "tests/sparse/patterns.hpp"
#include "tests/support/helpers.hpp"

using namespace admb;

TEST_CASE("a dissection orders each vertex once, of graphs in pieces, with stars and with cliques") {
  for (unsigned seed = 1; seed <= 40; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const Index size = seed == 1 ? 0 : random() % 500;
    const Index clique = 1 + random() % 50;
    const Index rarity = 30 + random() % 1000;
    const Index hubs = random() % 3;
    const SparseProblem problem(size,
                                [&](Index i, Index j) { return j < hubs || i < clique || random() % rarity == 0; });
    std::vector<Index> order = dissection_order(Adjacency(size, problem.pattern));
    std::ranges::sort(order);
    std::vector<Index> all(size);
    std::iota(all.begin(), all.end(), 0);
    CHECK(order == all);
  }
}

TEST_CASE("a lattice takes less work by dissection than by minimum degree, even with an effect that is linked to all") {
  constexpr Index side = 100;
  std::vector<Position> pattern = lattice_pattern(side);
  for (Index cell = 0; cell <= side * side; ++cell) pattern.push_back({side * side, cell});
  const Adjacency graph(side * side + 1, pattern);
  const std::optional<Elimination> by_degree = Elimination::in_order(graph, minimum_degree_order(graph), SIZE_MAX);
  CHECK(work_of(Elimination::best(graph, SIZE_MAX).heights) < work_of(by_degree.value_or(Elimination{}).heights));
  CHECK_THROWS_AS(std::ignore = Elimination::best(graph, pattern.size()), std::length_error);
}
