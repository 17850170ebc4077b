#include "admb/sampling/draw_table.hpp"

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "admb/base/files.hpp"
#include "admb/base/platform.hpp"

namespace admb {
namespace {

constexpr std::size_t runs_kept_in_memory = 4;

}  // namespace

struct DrawTable::ScratchFile {
  explicit ScratchFile(const std::filesystem::path& file)
      : path(file), stream(file, std::ios::binary | std::ios::in | std::ios::out | std::ios::trunc) {}
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile() {
    const platform::FailingAtSizeLimit no_signal;
    stream.close();
    std::error_code ignored;
    std::filesystem::remove(path, ignored);
  }

  void append(std::span<const double> values) {
    const platform::FailingAtSizeLimit no_signal;
    stream.seekp(0, std::ios::end);
    stream.write(reinterpret_cast<const char*>(values.data()), static_cast<std::streamsize>(values.size_bytes()));
    if (!stream.flush()) throw cannot_write(path, errno);
  }

  void read(std::size_t first_value, std::span<double> values) {
    stream.seekg(static_cast<std::streamoff>(first_value * sizeof(double)));
    if (!stream.read(reinterpret_cast<char*>(values.data()), static_cast<std::streamsize>(values.size_bytes())))
      throw Error("", "cannot read the draws back from " + path.string());
  }

  std::filesystem::path path;
  std::fstream stream;
};

DrawTable::DrawTable(std::size_t width, std::filesystem::path scratch, std::size_t most_bytes)
    : width_(width),
      most_bytes_(most_bytes),
      rows_a_run_(std::max<std::size_t>(most_bytes / runs_kept_in_memory / (width * sizeof(double)), 1)),
      scratch_path_(std::move(scratch)) {}

void DrawTable::add(std::span<const double> row) {
  open_rows_.insert(open_rows_.end(), row.begin(), row.end());
  ++size_;
  if (open_rows_.size() == rows_a_run_ * width_) seal_run();
}

std::vector<double> DrawTable::open_columns(std::size_t first, std::size_t count) const {
  const std::size_t rows = open_rows_.size() / width_;
  std::vector<double> columns(rows * count);
  for (std::size_t column = 0; column < count; ++column) {
    for (std::size_t row = 0; row < rows; ++row)
      columns[column * rows + row] = open_rows_[row * width_ + first + column];
  }
  return columns;
}

void DrawTable::seal_run() {
  std::vector<double> run = open_columns(0, width_);
  open_rows_.clear();
  if (scratch_path_.empty() || runs_in_memory_.size() < runs_kept_in_memory) {
    runs_in_memory_.push_back(std::move(run));
    return;
  }
  if (!scratch_) scratch_ = std::make_shared<ScratchFile>(scratch_path_);
  scratch_->append(run);
  ++runs_in_file_;
}

void DrawTable::for_each_run(std::size_t first, std::size_t count,
                             const std::function<void(std::span<const double>, std::size_t)>& visit) const {
  for (const std::vector<double>& run : runs_in_memory_)
    visit(std::span(run).subspan(first * rows_a_run_, count * rows_a_run_), rows_a_run_);
  std::vector<double> read(runs_in_file_ > 0 ? count * rows_a_run_ : 0);
  for (std::size_t run = 0; run < runs_in_file_; ++run) {
    scratch_->read((run * width_ + first) * rows_a_run_, read);
    visit(read, rows_a_run_);
  }
  if (!open_rows_.empty()) visit(open_columns(first, count), open_rows_.size() / width_);
}

void DrawTable::for_each_group(
    const std::function<void(std::size_t, std::span<const std::vector<double>>)>& visit) const {
  if (size_ == 0) return;
  const std::size_t columns_a_group = std::max<std::size_t>(most_bytes_ / (size_ * sizeof(double)), 1);
  for (std::size_t first = 0; first < width_; first += columns_a_group) {
    std::vector<std::vector<double>> columns(std::min(columns_a_group, width_ - first));
    for (std::vector<double>& column : columns) column.reserve(size_);
    for_each_run(first, columns.size(), [&](std::span<const double> values, std::size_t rows) {
      for (std::size_t i = 0; i < columns.size(); ++i) {
        const std::span<const double> part = values.subspan(i * rows, rows);
        columns[i].insert(columns[i].end(), part.begin(), part.end());
      }
    });
    visit(first, columns);
  }
}

}  // namespace admb
