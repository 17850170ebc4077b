#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <random>
#include <sstream>

namespace admb {

/// Random numbers for the samplers and for jitter, apart from any that a model draws. A seed has many streams, each the
/// same on every platform, which the standard library's distributions are not.
class RandomStream {
 public:
  explicit RandomStream(int seed = 0, int stream = 0) {
    std::seed_seq words{seed, stream};
    engine_.seed(words);
  }

  /// On (0, 1), never at an end.
  double uniform() { return (static_cast<double>(engine_() >> 12U) + 0.5) * 0x1p-52; }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  /// For Boost's distributions, which are the same on every platform too.
  [[nodiscard]] std::mt19937_64& engine() { return engine_; }

  template <class Archive>
  void store(Archive& archive) {
    std::ostringstream out;
    out << engine_;
    std::string text = out.str();
    archive(text);
    std::istringstream(text) >> engine_;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace admb
