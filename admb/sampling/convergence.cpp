#include "admb/sampling/convergence.hpp"

#include <algorithm>
#include <bit>
#include <complex>
#include <numeric>
#include <unsupported/Eigen/FFT>

#include "admb/base/never_destroyed.hpp"
#include "admb/base/normal_quantile.hpp"
#include "admb/simd/threads.hpp"

namespace admb {
namespace {

using Numbers = std::vector<double>;
using Complex = std::complex<double>;

double mean_of(std::span<const double> x) {
  return std::accumulate(x.begin(), x.end(), 0.0) / static_cast<double>(x.size());
}

double variance_of(std::span<const double> x) {
  const double mean = mean_of(x);
  double total = 0;
  for (const double each : x) total += (each - mean) * (each - mean);
  return total / (static_cast<double>(x.size()) - 1);
}

/// Between the order statistics, as R's quantile() does by default.
double quantile_of(const Numbers& sorted, double probability) {
  const double place = probability * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(place);
  const double share = place - static_cast<double>(below);
  if (share == 0 || sorted[below] == sorted[below + 1]) return sorted[below];
  return (1 - share) * sorted[below] + share * sorted[below + 1];
}

/// Diagnostics on chains that have been cut in half, so that a drift within one shows as a difference between two.
class HalfChains {
 public:
  HalfChains(std::size_t chains, std::size_t draws_each)
      : draws_each_(draws_each), count_(2 * chains), length_(draws_each / 2), scores_(2 * count_ * length_) {
    const auto total = static_cast<double>(count_ * length_);
    for (std::size_t i = 0; i + 1 < scores_.size(); ++i)
      scores_[i] = normal_quantile((1 + static_cast<double>(i) / 2 - 0.375) / (total + 0.25));
  }

  /// The halves of function(draw). The middle draw of an odd number is left out.
  template <class Function>
  [[nodiscard]] Numbers split(const Numbers& draws, const Function& function) const {
    Numbers halves;
    for (std::size_t i = 0; i < draws.size(); ++i) {
      const std::size_t place = i % draws_each_;
      if (place < length_ || place >= draws_each_ - length_) halves.push_back(function(draws[i]));
    }
    return halves;
  }

  /// The normal scores of their ranks. Ties share their mean rank.
  [[nodiscard]] Numbers scored(Numbers x) const {
    std::vector<std::pair<double, std::size_t>> order;
    order.reserve(x.size());
    for (const double each : x) order.emplace_back(each, order.size());
    std::ranges::sort(order);
    for (std::size_t first = 0, end = 0; first < x.size(); first = end) {
      while (end < x.size() && order[end].first == order[first].first) ++end;
      for (std::size_t i = first; i < end; ++i) x[order[i].second] = scores_[first + end - 1];
    }
    return x;
  }

  [[nodiscard]] double rhat(const Numbers& x) const {
    const Spread spread = spread_of(x);
    return is_constant(x) ? NAN : std::sqrt(spread.overall / spread.within);
  }

  /// By Geyer's initial monotone sequence: autocorrelations are added in pairs for as long as those are positive.
  [[nodiscard]] double effective_size(const Numbers& x) const {
    if (length_ < 6 || is_constant(x)) return NAN;
    const Spread spread = spread_of(x);
    Numbers rho = autocovariances(x);
    for (double& each : rho) each = 1 - (spread.within - each) / spread.overall;
    rho[0] = 1;
    double time = -1, least_pair = HUGE_VAL;
    std::size_t lag = 0;
    for (; lag + 5 < length_ && rho[lag] + rho[lag + 1] > 0; lag += 2) {
      least_pair = std::min(least_pair, rho[lag] + rho[lag + 1]);
      time += 2 * least_pair;
    }
    if (rho[lag] > 0 || rho[lag] + rho[lag + 1] >= 0) time += rho[lag];
    const auto total = static_cast<double>(x.size());
    return total / std::max(time, 1 / std::log10(total));
  }

 private:
  struct Spread {
    double within, overall;
  };

  [[nodiscard]] static bool is_constant(const Numbers& x) { return std::ranges::min(x) == std::ranges::max(x); }
  [[nodiscard]] std::span<const double> half(const Numbers& x, std::size_t i) const {
    return {&x[i * length_], length_};
  }

  [[nodiscard]] Spread spread_of(const Numbers& x) const {
    Numbers means(count_), variances(count_);
    for (std::size_t i = 0; i < count_; ++i) {
      means[i] = mean_of(half(x, i));
      variances[i] = variance_of(half(x, i));
    }
    const double within = mean_of(variances);
    return {within, within * (1 - 1 / static_cast<double>(length_)) + variance_of(means)};
  }

  /// By lag, averaged over the halves: the inverse Fourier transform of their power. Zeros pad each half to twice its
  /// length, so that its end does not wrap round to its start.
  [[nodiscard]] Numbers autocovariances(const Numbers& x) const {
    using Fourier = Eigen::FFT<double>;  // It keeps its tables.
    thread_local auto& fourier = never_destroyed<Fourier>(Fourier::impl_type(), Fourier::HalfSpectrum);
    Numbers centred(std::bit_ceil(2 * length_));
    std::vector<Complex> spectrum;
    std::vector<Complex> power(centred.size() / 2 + 1);
    for (std::size_t i = 0; i < count_; ++i) {
      const double mean = mean_of(half(x, i));
      std::ranges::transform(half(x, i), centred.begin(), [&](double draw) { return draw - mean; });
      fourier.fwd(spectrum, centred);
      for (std::size_t k = 0; k < power.size(); ++k) power[k] += std::norm(spectrum[k]) / static_cast<double>(x.size());
    }
    Numbers by_lag;
    fourier.inv(by_lag, power);
    by_lag.resize(length_);
    return by_lag;
  }

  std::size_t draws_each_, count_, length_;
  Numbers scores_;  ///< By twice the rank, counted from 0.
};

DrawSummary summarise(const Numbers& draws, const HalfChains* halves) {
  if (draws.empty() || !std::ranges::all_of(draws, [](double x) { return std::isfinite(x); })) return {};
  Numbers sorted = draws;
  std::ranges::sort(sorted);
  if (sorted.front() == sorted.back()) return {sorted[0], 0, sorted[0], sorted[0], sorted[0]};
  DrawSummary summary{mean_of(draws), std::sqrt(variance_of(draws)), quantile_of(sorted, 0.025),
                      quantile_of(sorted, 0.5), quantile_of(sorted, 0.975)};
  if (halves == nullptr) return summary;
  const Numbers bulk = halves->scored(halves->split(draws, [](double x) { return x; }));
  const Numbers folded = halves->scored(halves->split(draws, [&](double x) { return std::fabs(x - summary.median); }));
  summary.rhat = std::fmax(halves->rhat(bulk), halves->rhat(folded));
  summary.bulk_size = halves->effective_size(bulk);
  const auto size_at = [&](double probability) {
    const double edge = quantile_of(sorted, probability);
    return halves->effective_size(halves->split(draws, [&](double x) { return x <= edge ? 1.0 : 0.0; }));
  };
  const double lower = size_at(0.05), upper = size_at(0.95);
  summary.tail_size = std::isnan(lower + upper) ? NAN : std::min(lower, upper);
  return summary;
}

}  // namespace

std::vector<DrawSummary> summarise_draws(std::span<const std::vector<double>> quantities, int chains) {
  std::vector<DrawSummary> summaries(quantities.size());
  const std::size_t draws_each = quantities.empty() ? 0 : quantities[0].size() / chains;
  const HalfChains halves(chains, draws_each);
  run_in_parallel(quantities.size(), [&](std::size_t i, int /*thread*/) {
    summaries[i] = summarise(quantities[i], draws_each >= 4 ? &halves : nullptr);
  });
  return summaries;
}

}  // namespace admb
