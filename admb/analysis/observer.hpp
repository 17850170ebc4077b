#pragma once

#include <cstdint>
#include <string>

#include "admb/analysis/estimate.hpp"
#include "admb/model/active_set.hpp"

namespace admb {

/// Hears how analyses are getting on. They print nothing themselves, and this base class ignores all that it hears.
class Observer {
 public:
  virtual ~Observer() = default;

  /// `place` is a file and line, or empty.
  virtual void warning(const std::string& /*text*/, const std::string& /*place*/) {}

  /// `active` lasts until the phase ends.
  virtual void minimiser_started(const ActiveSet& /*active*/) {}
  virtual void minimiser_stepped(const Point& /*at*/, int /*iterations*/, int /*evaluations*/) {}
  virtual void minimiser_stopped(const Fit& /*fit*/) {}
  /// The current phase goes on with the effects integrated out; from its start, if a variance has `collapsed`.
  virtual void penalising_ended(bool /*collapsed*/) {}
  virtual void newton_stepped(const ActiveSet& /*active*/, const Point& /*at*/, int /*steps*/) {}
  virtual void derivatives_compared(const ActiveSet& /*active*/, const std::vector<Comparison>& /*rows*/) {}
  /// The model holds the phase's result, and its REPORT_SECTION comes next.
  virtual void phase_ended(const PhaseResult& /*phase*/) {}

  virtual void chain_advanced(int /*number*/, std::int64_t /*iteration*/, std::int64_t /*end*/, bool /*is_warmup*/) {}
};

}  // namespace admb
