#include "admb/tape/domain_fault.hpp"

#include <utility>

namespace admb {
namespace {

thread_local DomainFaults* keeper = nullptr;

}  // namespace

DomainFaults::DomainFaults() : outer_(std::exchange(keeper, this)) {}

DomainFaults::~DomainFaults() { keeper = outer_; }

void report_domain_fault(const std::string& text) {
  constexpr int most_warnings = 10;
  thread_local int warnings = 0;
  if (keeper == nullptr && ++warnings <= most_warnings) warn(text + "; the result is NaN", template_location());
  if (keeper != nullptr && !keeper->first) keeper->first.emplace(text);
}

}  // namespace admb
