#pragma once

#include <fvar.hpp>
#include <string>

/// Reads a file one line at a time, where a cifstream would hold all of it. A line is a count and its covariates,
/// between blanks or commas, and # starts a comment.
class RowFile {
 public:
  explicit RowFile(const char* name) : name_(name), file_(name) {
    if (!file_) throw std::runtime_error(name_ + ": error: the file cannot be read");
  }

  /// Returns false at the end of the file. An empty `row` takes its size from the line.
  bool read(dvector& row) {
    numbers_.clear();
    while (numbers_.empty() && std::getline(file_, line_)) split_line();
    if (numbers_.empty()) return false;
    if (!row) row.allocate(1, numbers_.size());
    if (row.size() != static_cast<int>(numbers_.size()))
      refuse("expected " + std::to_string(row.size()) + " numbers, as on the first line");
    if (numbers_[0] < 0) refuse("the count is negative");
    std::copy(numbers_.begin(), numbers_.end(), row.begin());
    return true;
  }

 private:
  void split_line() {
    if (++line_number_ == 1 && line_.rfind("\xEF\xBB\xBF", 0) == 0) line_.erase(0, 3);
    const auto is_gap = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == ','; };
    for (char* at = line_.data();;) {
      while (is_gap(*at)) ++at;
      if (*at == '\0' || *at == '#') return;
      numbers_.push_back(std::strtod(at, &at));
      if (!std::isfinite(numbers_.back()) || !(is_gap(*at) || *at == '\0' || *at == '#'))
        refuse("value " + std::to_string(numbers_.size()) + " is not a number");
    }
  }

  [[noreturn]] void refuse(const std::string& problem) const {
    throw std::runtime_error(name_ + ":" + std::to_string(line_number_) + ": error: " + problem);
  }

  std::string name_, line_;
  ifstream file_;
  long line_number_ = 0;
  std::vector<double> numbers_;
};
