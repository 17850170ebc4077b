#include "admb/sampling/draw_table.hpp"

#include "tests/support/helpers.hpp"

TEST_CASE("a table of draws gives its columns back, from memory and from its scratch file") {
  constexpr std::size_t width = 7;
  const TemporaryFile neighbour("");
  const std::filesystem::path scratch = neighbour.path() + std::string(".scratch");
  // With 2,000 bytes a run has 8 rows, and four runs stay in memory.
  for (const std::size_t rows : {0, 5, 32, 40, 103}) {
    CAPTURE(rows);
    admb::DrawTable table(width, scratch, 2000);
    for (std::size_t i = 0; i < rows; ++i) {
      std::array<double, width> row{};
      for (std::size_t j = 0; j < width; ++j) row.at(j) = static_cast<double>(1000 * j + i);
      table.add(row);
    }
    CHECK(std::filesystem::exists(scratch) == (rows >= 40));
    std::size_t right = 0;
    table.for_each_group([&](std::size_t first, std::span<const std::vector<double>> columns) {
      CHECK(columns.size() * rows * sizeof(double) <= 2000);
      for (std::size_t j = 0; j < columns.size(); ++j) {
        for (std::size_t i = 0; i < columns[j].size(); ++i)
          right += columns[j][i] == static_cast<double>(1000 * (first + j) + i) ? 1 : 0;
      }
    });
    CHECK(right == rows * width);
  }
  CHECK(!std::filesystem::exists(scratch));
}
