#pragma once

#include <optional>
#include <string>

#include "admb/base/error.hpp"

namespace admb {

/// Reports an argument outside a function's domain; the function then returns NaN. At a minimiser's trial point that
/// is no error, so while a DomainFaults exists the report is only kept. Otherwise it is printed as a warning.
void report_domain_fault(const std::string& text);

class DomainFaults {
 public:
  DomainFaults();
  DomainFaults(const DomainFaults&) = delete;
  DomainFaults& operator=(const DomainFaults&) = delete;
  ~DomainFaults();

  /// The first report, with the template's line.
  std::optional<Error> first;

 private:
  DomainFaults* outer_;
};

}  // namespace admb
