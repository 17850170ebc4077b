#pragma once

#include <exception>
#include <fstream>
#include <string>

namespace admb {

/// The current phase's file for REPORT_SECTION. Models copy and read it as they go, so it is written under its own
/// name. The one before it waits under another, and comes back unless the section ends well.
class ReportFile {
 public:
  /// These throw if the file cannot be written.
  ReportFile();
  ~ReportFile() noexcept(false);
  ReportFile(const ReportFile&) = delete;
  ReportFile& operator=(const ReportFile&) = delete;

  std::ofstream stream;

 private:
  void take_back();

  std::string file_;
  int exceptions_ = std::uncaught_exceptions();
};

}  // namespace admb
