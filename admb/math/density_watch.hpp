#pragma once

#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "admb/arrays/array.hpp"

/// How residuals and simulations get at the data of the library's densities.
namespace admb {

/// A density, with the arguments that follow its datum.
enum class Family {
  normal,                 ///< mean, standard deviation
  lognormal,              ///< the same of the logarithm
  gamma,                  ///< shape, rate
  inverse_gamma,          ///< shape, scale
  beta,                   ///< a, b
  student_t,              ///< degrees of freedom
  tweedie,                ///< mean, dispersion, power
  poisson,                ///< mean
  binomial,               ///< trials, chance
  beta_binomial,          ///< trials, a, b
  negative_binomial,      ///< mean, size
  negative_binomial_tau,  ///< mean, variance over mean
  zero_inflated,          ///< a negative binomial's mean and size, and the further chance of a zero
  // The datum of each of the rest is a whole vector.
  multinomial,            ///< shares
  dirichlet_multinomial,  ///< shares, concentration
  dirichlet,              ///< shapes
  logistic_normal,        ///< shares, standard deviation, correlation
  multivariate_normal     ///< mean, covariance
};

class DensityWatcher {
 public:
  /// An evaluation of the model begins.
  virtual void restart() = 0;
  /// Sees a call's datum and its other arguments. Returns the elements to use in place of the datum, or none.
  [[nodiscard]] virtual std::vector<Cell> see_call(Family family, std::span<const Value> arguments) = 0;
  /// Sees that call's log density, or minus it: in all, or for each element.
  virtual void see_result(const Value& /*result*/) {}

 protected:
  ~DensityWatcher() = default;
};

/// Null unless this thread's densities are watched.
inline thread_local DensityWatcher* density_watcher = nullptr;

/// Lasts for a call of a density, and shows it to the watcher, if there is one. The densities that it is made of are
/// not shown.
class WatchedCall {
 public:
  WatchedCall(Family family, std::initializer_list<Value> arguments) : datum_(*arguments.begin()) {
    if (density_watcher != nullptr) show(family, arguments);
  }
  WatchedCall(const WatchedCall&) = delete;
  WatchedCall& operator=(const WatchedCall&) = delete;
  ~WatchedCall() { density_watcher = watcher_; }

  /// What the density is to be computed at. A replacement has the range of the datum, and is of variables only if that
  /// is.
  [[nodiscard]] const Value& datum() const { return datum_; }
  template <class Result>
  Result give(Result result) const {  // NOLINT(performance-unnecessary-value-param): an array is moved through.
    if (is_shown_) watcher_->see_result(result);
    return result;
  }

 private:
  void show(Family family, std::initializer_list<Value> arguments);

  DensityWatcher* watcher_ = nullptr;
  bool is_shown_ = false;  ///< A datum that is a matrix is not.
  Value datum_;
  std::optional<Storage> replacement_;
};

/// Nothing for a kernel that is no density, or is a user's.
[[nodiscard]] std::optional<Family> family_of(const Kernel& kernel);

}  // namespace admb
