#pragma once

#include <functional>
#include <string>

/// Where the warnings of warn() go.
namespace admb {

/// Prints "PLACE: warning: TEXT" on standard error, as warn() does while no WarningListener exists.
void print_warning(const std::string& text, const std::string& place);

/// While one exists, this thread's warnings go to it, and not to any that was made before it.
class WarningListener {
 public:
  using Callback = std::function<void(const std::string& text, const std::string& place)>;

  explicit WarningListener(Callback callback);
  WarningListener(const WarningListener&) = delete;
  WarningListener& operator=(const WarningListener&) = delete;
  ~WarningListener();

 private:
  Callback callback_;
  const Callback* before_;
};

}  // namespace admb
