#pragma once

#include "admb/device/backend.hpp"
#include "admb/laplace/resident/sweep_plan.hpp"
#include "admb/laplace/staged_program.hpp"

namespace admb {

/// A staged program whose long operations run on the chosen device, if there is one and they are worth it. The device
/// keeps their values and adjoints, so only the inputs, the outputs and what the host's short operations need cross the
/// bus.
///
/// The host can do all the work again, from the inputs and the seeds. It does so when the device fails, and to check
/// the device's results.
class ResidentProgram final : public StagedProgram {
 public:
  /// In elements or terms.
  struct Thresholds {
    std::size_t least_in_run, least_in_all;
  };
  /// A shorter run costs less on the host than its launch, and a smaller program less than building its kernels.
  static constexpr Thresholds worth_a_device{256, 20000};

  ResidentProgram(Algebra& algebra, std::span<const std::vector<Scaled>> outputs,
                  Thresholds thresholds = worth_a_device);

  void set_parameters(const Vector& x) override;
  const Vector& compute(std::size_t stage) override;
  [[nodiscard]] Matrix jacobian(std::size_t stage, Eigen::Index parameters) override;
  void seed(std::size_t stage, const Vector& weights) override;
  Vector effect_slopes(std::size_t last_stage) override;
  [[nodiscard]] Vector parameter_slopes() override;

 private:
  using Seeds = std::vector<std::pair<std::size_t, Vector>>;
  /// A call of effect_slopes() whose slopes in the parameters the device still holds.
  struct ReverseSweep {
    Vector effects;
    Seeds seeds;
    std::size_t last_stage;
    Vector slopes;
  };

  void compute_part(std::size_t part) override;
  void take_back(std::size_t first_part, std::size_t end_part) override;

  /// Runs work on the device; or, if that has been given up or fails now, on the host, once that has caught up.
  template <class Work>
  decltype(auto) with_fallback(const Work& work);
  template <class Work>
  decltype(auto) on_host(const Work& work);
  void leave_device();
  /// Brings the host's tape to where the device is. Returns whether the slopes in the effects came out the same.
  bool catch_up();
  /// Takes the slopes in the parameters from the device, and checks them if that is due.
  void collect_parameter_slopes();
  [[nodiscard]] Vector effects() const;

  const Backend* holder_ = nullptr;
  std::unique_ptr<ResidentSweeps> device_;
  std::vector<std::vector<Turn>> turns_;  ///< By part.
  std::size_t longest_run_ = 0;           ///< For the profile.
  bool is_host_working_ = false;          ///< Although there is a device.

  std::size_t computed_parts_ = 0;
  std::size_t stages_at_parameters_ = 0;  ///< How many have been computed since those were set.
  Seeds seeds_;                           ///< Since the last sweep.
  std::vector<ReverseSweep> sweeps_;
  Vector collected_;  ///< The slopes in the parameters of earlier sweeps.
  std::vector<double> sent_, received_;
};

}  // namespace admb
