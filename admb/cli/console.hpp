#pragma once

#include "admb/analysis/observer.hpp"
#include "admb/device/profile.hpp"

namespace admb {

/// -display, -iprint and -nox.
struct ConsoleOptions {
  int display = 1, progress_interval = 20;
  bool prints_tables = true;
};

/// What a run prints, in the forms that tools for ADMB look for. Some of it goes to MODEL.log too.
class Console : public Observer {
 public:
  explicit Console(const ConsoleOptions& options) : options_(options) {}

  /// Prints, unless -display is 0.
  void say(const std::string& text) const;
  /// Prints `verdict`, if there is one, and ADMB's closing line.
  void finish(const std::string& verdict) const;
  /// Has messages call the chain that runs by this number, not by its own.
  void label_chain(int label) { chain_label_ = label; }

  void warning(const std::string& text, const std::string& place) override;
  void minimiser_started(const ActiveSet& active) override;
  /// Every -iprint iterations, and at least every ten seconds.
  void minimiser_stepped(const Point& at, int iterations, int evaluations) override;
  void minimiser_stopped(const Fit& fit) override;
  void penalising_ended(bool collapsed) override;
  void newton_stepped(const ActiveSet& active, const Point& at, int steps) override;
  void derivatives_compared(const ActiveSet& active, const std::vector<Comparison>& rows) override;
  void chain_advanced(int number, std::int64_t iteration, std::int64_t end, bool is_warmup) override;

 private:
  void print_statistics(const char* stage, const Point& at, int iterations, int evaluations);

  ConsoleOptions options_;
  std::optional<int> chain_label_;
  // Of the phase that is being fitted.
  const ActiveSet* active_ = nullptr;
  profile::Stopwatch since_start_, since_printing_;
  int last_iteration_ = -1;
};

/// Prints a warning on standard error, and keeps it for the report.
void print_and_keep_warning(const std::string& text, const std::string& place);
[[nodiscard]] const std::vector<std::string>& kept_warnings();

}  // namespace admb
