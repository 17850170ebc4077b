#include "admb/analysis/sample_summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "admb/simd/dot_products.hpp"

namespace admb {
namespace {

// As Vehtari et al. (2021) advise.
constexpr double most_rhat = 1.01, least_size_a_chain = 100;
// As Betancourt (2017) does. From fewer iterations the figure itself is too uncertain.
constexpr double least_fraction_of_missing_information = 0.3;
constexpr std::int64_t least_iterations_for_energies = 100;

/// Adds `text` and the worst few names, if any quantity's badness is above 0.
template <class Badness, class Figure>
void complain(SampleSummary& sampling, const std::string& text, const Badness& badness, const Figure& figure) {
  constexpr std::size_t most_named = 4;
  std::vector<std::size_t> bad;
  for (std::size_t i = 0; i < sampling.names.size(); ++i) {
    if (badness(i) > 0) bad.push_back(i);
  }
  if (bad.empty()) return;
  std::ranges::stable_sort(bad, std::greater(), badness);
  std::string list;
  for (std::size_t k = 0; k < std::min(bad.size(), most_named); ++k)
    list += (k > 0 ? ", " : "") + sampling.names[bad[k]] + figure(sampling.summaries[bad[k]]);
  if (bad.size() > most_named) list += fmt::format(" and {} more", bad.size() - most_named);
  sampling.complaints.push_back(fmt::format(fmt::runtime(text), list));
}

void complain_of_mixing(SampleSummary& sampling) {
  const std::vector<DrawSummary>& all = sampling.summaries;
  const double enough = least_size_a_chain * sampling.pooled_chains;
  const auto no_figure = [](const DrawSummary& /*summary*/) { return ""; };
  complain(
      sampling,
      "some draws of {} are not finite, so there is no summary; look for the log or root of a negative number",
      [&](std::size_t i) { return std::isnan(all[i].mean); }, no_figure);
  complain(
      sampling, "the draws of {} never changed",
      [&](std::size_t i) { return i <= sampling.parameters && all[i].deviation == 0; }, no_figure);
  complain(
      sampling, fmt::format("R-hat is above {} for {{}}, so the chains have not mixed; run them for longer", most_rhat),
      [&](std::size_t i) { return all[i].rhat - most_rhat; },
      [](const DrawSummary& summary) { return fmt::format(" ({:.3f})", summary.rhat); });
  complain(
      sampling,
      fmt::format("the effective sample size is below {} for {{}}, so intervals are unreliable; draw more", enough),
      [&](std::size_t i) { return enough - least_size(all[i]); },
      [](const DrawSummary& summary) { return fmt::format(" ({:.0f})", least_size(summary)); });
}

void complain_of_trajectories(SampleSummary& sampling) {
  std::int64_t divergences = 0, deepest = 0, total = 0;
  for (const ChainFacts& chain : sampling.chains) {
    divergences += chain.divergences;
    deepest += chain.deepest_trees;
    total += std::max<std::int64_t>(chain.iterations - chain.warmup, 0);
  }
  if (divergences > 0) {
    sampling.complaints.push_back(
        fmt::format("{} of {} iterations after warm-up were divergent, so the draws may miss part of the posterior; "
                    "raise -adapt_delta, or give the model other parameters",
                    divergences, total));
  }
  if (100 * deepest > total) {
    sampling.complaints.push_back(
        fmt::format("{} of {} trajectories were cut off by -max_treedepth, which slows the chain", deepest, total));
  }
}

void complain_of_energies(SampleSummary& sampling) {
  std::string list;
  for (std::size_t i = 0; i < sampling.chains.size(); ++i) {
    const ChainFacts& chain = sampling.chains[i];
    if (chain.iterations - chain.warmup >= least_iterations_for_energies &&
        chain.fraction_of_missing_information < least_fraction_of_missing_information) {
      list += fmt::format("{}{} ({:.2f})", list.empty() ? "" : ", ", i + 1, chain.fraction_of_missing_information);
    }
  }
  if (list.empty()) return;
  sampling.complaints.push_back(fmt::format(
      "E-BFMI is below {} in chain {}, so the draws may miss the posterior's tails; give the model other parameters",
      least_fraction_of_missing_information, list));
}

Histogram histogram_of(const std::vector<double>& draws, const DrawSummary& summary) {
  // ADMB's bins: so many on each side of the mean, which together cover so many spreads.
  constexpr long most_bins = 800;
  constexpr double spreads_covered = 200;
  Histogram histogram{.spread = 2 * std::hypot(summary.deviation, 1e-10)};
  histogram.width = spreads_covered * histogram.spread / (2 * most_bins + 1);
  const auto bin_of = [&](double value) {
    if (std::isnan(summary.mean)) return 0L;
    return std::lround(std::clamp<double>((value - summary.mean) / histogram.width, -most_bins, most_bins));
  };
  const auto [least, most] = std::ranges::minmax(draws);
  histogram.lowest_bin = bin_of(least) - 1;
  histogram.densities.resize(bin_of(most) + 2 - histogram.lowest_bin);
  for (const double value : draws) ++histogram.densities[bin_of(value) - histogram.lowest_bin];
  for (double& each : histogram.densities) each /= static_cast<double>(draws.size()) * histogram.width;
  return histogram;
}

std::vector<double> trace_of(const std::vector<double>& draws, const SampleSummary& sampling) {
  // A page must stay small however many quantities there are.
  constexpr std::size_t points_a_page = 400000, least_points = 50, most_points = 500;
  const std::size_t share = points_a_page / (sampling.names.size() * sampling.pooled_chains);
  const std::size_t points = std::min(sampling.draws_each, std::clamp(share, least_points, most_points));
  std::vector<double> trace(points * sampling.pooled_chains);
  for (std::size_t i = 0; i < trace.size(); ++i) trace[i] = draws[i * sampling.draws_each / points];
  return trace;
}

}  // namespace

double least_size(const DrawSummary& summary) {
  return summary.deviation > 0 ? std::fmax(std::fmin(summary.bulk_size, summary.tail_size), 0) : HUGE_VAL;
}

const char* name_of(SamplerSettings::Method method) {
  return method == SamplerSettings::Method::no_u_turn     ? "the no-U-turn sampler"
         : method == SamplerSettings::Method::hamiltonian ? "Hamiltonian Monte Carlo"
                                                          : "random-walk Metropolis";
}

SampleSummary summarise(const Draws& draws) {
  SampleSummary sampling{.method = draws.method, .chains = draws.chains};
  if (draws.table.size() == 0) {
    sampling.complaints.emplace_back("no draw was kept after warm-up");
    return sampling;
  }
  sampling.pooled_chains = draws.pooled_chains;
  sampling.draws_each = draws.table.size() / draws.pooled_chains;
  sampling.parameters = draws.parameters;
  sampling.names = draws.names;
  draws.table.for_each_group([&](std::size_t first, std::span<const std::vector<double>> columns) {
    std::ranges::copy(summarise_draws(columns, draws.pooled_chains), std::back_inserter(sampling.summaries));
    for (std::size_t i = first; i < first + columns.size(); ++i) {
      const std::vector<double>& column = columns[i - first];
      sampling.traces.push_back(trace_of(column, sampling));
      if (i >= 1 && i <= draws.parameters) sampling.last_draw.push_back(column.back());
      if (i > draws.parameters && draws.method == SamplerSettings::Method::random_walk)
        sampling.histograms.push_back(histogram_of(column, sampling.summaries[i]));
    }
  });
  complain_of_mixing(sampling);
  complain_of_trajectories(sampling);
  complain_of_energies(sampling);
  return sampling;
}

Matrix covariance_of(const Draws& draws, const SampleSummary& summary) {
  const std::size_t n = draws.parameters;
  Matrix covariance = Matrix::Zero(static_cast<Eigen::Index>(n), static_cast<Eigen::Index>(n));
  draws.table.for_each_run(1, n, [&](std::span<const double> values, std::size_t rows) {
    std::vector<double> centred(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) centred[i] = values[i] - summary.summaries[1 + i / rows].mean;
    const Runs runs{centred.data(), n, rows};
    add_dot_products(1 / static_cast<double>(draws.table.size()), runs, runs, rows, covariance.data(), n);
  });
  return covariance;
}

}  // namespace admb
