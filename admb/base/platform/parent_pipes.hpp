#pragma once

#include <cstddef>
#include <string_view>

namespace admb::platform {

/// Takes standard input and output for a dialogue in bytes with the program that started this one. From then on, what
/// other code prints goes to standard error, and what it reads is empty. Programs that this one starts get neither
/// pipe.
class ParentPipes {
 public:
  /// Throws if the two are not open.
  ParentPipes();
  ParentPipes(const ParentPipes&) = delete;
  ParentPipes& operator=(const ParentPipes&) = delete;
  ~ParentPipes();

  /// Each waits until all the bytes have passed, and returns false if the other end has been closed.
  [[nodiscard]] bool read(char* bytes, std::size_t count) const;
  [[nodiscard]] bool write(std::string_view bytes) const;

 private:
  int input_, output_;
};

}  // namespace admb::platform
