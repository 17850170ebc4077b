#pragma once

namespace admb {

/// While one exists, a replay's large operations need not compute the partials that a reverse sweep would read.
class ValuesOnly {
 public:
  ValuesOnly() { is_on_ = true; }
  ValuesOnly(const ValuesOnly&) = delete;
  ValuesOnly& operator=(const ValuesOnly&) = delete;
  ~ValuesOnly() { is_on_ = false; }

  [[nodiscard]] static bool is_on() { return is_on_; }

 private:
  static inline constinit thread_local bool is_on_ = false;
};

}  // namespace admb
