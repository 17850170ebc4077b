#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace admb {

/// Draws that come a row at a time, and are then read by columns. With a scratch file its memory is bounded, however
/// many there are.
class DrawTable {
 public:
  /// Without a scratch file it keeps all in memory. That file is made only if it is needed, and goes with the table.
  explicit DrawTable(std::size_t width, std::filesystem::path scratch = {}, std::size_t most_bytes = 32 << 20);

  /// Throws if the scratch file cannot be written.
  void add(std::span<const double> row);

  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// Calls visit(values, rows) for runs of rows in turn. `values` holds `count` columns of that run, from column
  /// `first`, one after another.
  void for_each_run(std::size_t first, std::size_t count,
                    const std::function<void(std::span<const double> values, std::size_t rows)>& visit) const;

  /// Calls visit(first, columns) for all the columns, whole, and as many at a time as memory allows.
  void for_each_group(
      const std::function<void(std::size_t first, std::span<const std::vector<double>> columns)>& visit) const;

 private:
  struct ScratchFile;

  /// Some columns of the rows that have not been sealed, one after another.
  [[nodiscard]] std::vector<double> open_columns(std::size_t first, std::size_t count) const;
  void seal_run();

  std::size_t width_, most_bytes_, rows_a_run_, size_ = 0;
  std::vector<double> open_rows_;
  /// The runs of rows_a_run_ rows, each by columns: first those in memory, and then those in the file.
  std::vector<std::vector<double>> runs_in_memory_;
  std::size_t runs_in_file_ = 0;
  std::filesystem::path scratch_path_;
  std::shared_ptr<ScratchFile> scratch_;
};

}  // namespace admb
