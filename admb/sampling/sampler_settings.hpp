#pragma once

#include <cstdint>

namespace admb {

/// How a chain moves and is tuned.
struct SamplerSettings {
  enum class Method : std::uint8_t {
    random_walk,
    hamiltonian,  ///< Trajectories of about `leapfrogs` steps.
    no_u_turn
  };
  /// What warm-up learns about the metric.
  enum class Learning : std::uint8_t {
    nothing,
    scales,    ///< A length for each axis of the starting metric, whose correlations stay.
    diagonal,  ///< A length for each value, and no correlations.
    dense
  };

  Method method = Method::random_walk;
  std::int64_t warmup = 0;
  bool tunes_step = true;
  /// For a Hamiltonian method the first step's length, and 0 to find one; else a factor on the usual.
  double step = 0;

  double target_acceptance = 0.8;
  int most_depth = 12, leapfrogs = 10;
  Learning learning = Learning::nothing;
  int first_buffer = 50, first_window = 50, last_buffer = 75;

  bool has_uniform_steps = false;
  double long_step_share = 0;

  [[nodiscard]] bool uses_gradients() const { return method != Method::random_walk; }
  [[nodiscard]] bool has_room_for_windows() const {
    return warmup > std::int64_t{first_buffer} + first_window + last_buffer;
  }

  template <class Archive>
  void store(Archive& archive) {
    archive(method, warmup, tunes_step, step, target_acceptance, most_depth, leapfrogs, learning, first_buffer,
            first_window, last_buffer, has_uniform_steps, long_step_share);
  }
};

}  // namespace admb
