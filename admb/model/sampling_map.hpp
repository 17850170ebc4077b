#pragma once

#include <utility>

#include "admb/math/elementary.hpp"

namespace admb {

/// While one exists, bounded parameters come from their internal values by the logistic, which is one to one, whatever
/// -hbf says. A model's own calls of boundp() keep their meaning.
class SamplingMap {
 public:
  SamplingMap() { is_wanted_ = true; }
  SamplingMap(const SamplingMap&) = delete;
  SamplingMap& operator=(const SamplingMap&) = delete;
  ~SamplingMap() { is_wanted_ = false; }

  /// What maps the parameters holds one of these meanwhile.
  class Use {
   public:
    Use() : before_(std::exchange(bound_map, is_wanted_ ? BoundMap::logistic : bound_map)) {}
    Use(const Use&) = delete;
    Use& operator=(const Use&) = delete;
    ~Use() { bound_map = before_; }

   private:
    BoundMap before_;
  };

 private:
  static inline bool is_wanted_ = false;
};

}  // namespace admb
