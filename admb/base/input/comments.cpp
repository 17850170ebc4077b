// A cifstream blanks its comments as it opens the file. The few models that want them get them from a second reading.
#include <algorithm>

#include "admb/base/cifstream.hpp"
#include "admb/base/files.hpp"

namespace {

std::string line_from(const std::string& text, std::size_t start) {
  return text.substr(start, text.find_first_of("\r\n", start) - start);
}

}  // namespace

char* cifstream::comment() {
  const std::string original = admb::read_file(admb::input_path(file_));
  const std::size_t reached = buffer_.at() - buffer_.text.data();
  quoted_line_.clear();
  for (std::size_t at = original.find('#'); at < reached; at = original.find('#', at + quoted_line_.size()))
    quoted_line_ = line_from(original, at);
  return quoted_line_.data();
}

char* cifstream::signature() {
  quoted_line_ = line_from(admb::read_file(admb::input_path(file_)), mark_length_);
  const std::size_t line_end = std::min(mark_length_ + quoted_line_.size(), buffer_.text.size());
  buffer_.move_to(std::max(buffer_.at(), buffer_.text.c_str() + line_end));
  return quoted_line_.data();
}
