#include "admb/model/draws.hpp"

#include <fast_float/fast_float.h>
#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <numeric>
#include <utility>

#include "admb/base/error.hpp"
#include "admb/base/files.hpp"
#include "admb/simd/dot_products.hpp"

namespace admb {
namespace {

using Columns = std::vector<std::vector<double>>;

// As Vehtari et al. (2021) advise.
constexpr double most_rhat = 1.01, least_size_a_chain = 100;

Columns read_columns(const std::filesystem::path& file, std::size_t count) {
  Columns columns(count);
  std::ifstream in(file, std::ios::binary);
  std::string line;
  std::getline(in, line);
  // A chain that was killed may have left half a line.
  for (long long number = 2; std::getline(in, line) && !in.eof(); ++number) {
    const char* at = line.c_str();
    const char* end = at + line.size();
    for (std::size_t i = 0; i < count + 2; ++i) {
      double value = NAN;
      const char* stop = std::string_view(at).starts_with("NA") ? at + 2 : fast_float::from_chars(at, end, value).ptr;
      if (stop == at || *stop != (i == count + 1 ? '\0' : ',')) {
        throw Error(fmt::format("{}:{}", file.string(), number),
                    fmt::format("expected {} numbers, as the chain wrote them; start a new chain", count + 2));
      }
      if (i >= 2) columns[i - 2].push_back(value);
      at = stop + 1;
    }
  }
  return columns;
}

/// The smaller of the two effective sizes, or 0 where draws that differ have none.
double least_size(const DrawSummary& summary) {
  return summary.deviation > 0 ? std::fmax(std::fmin(summary.bulk_size, summary.tail_size), 0) : HUGE_VAL;
}

/// Adds `text` and the worst few names, if any quantity's badness is above 0.
template <class Badness, class Figure>
void complain(Findings::Sampling& sampling, const std::string& text, const Badness& badness, const Figure& figure) {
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

void complain_of_trajectories(Findings::Sampling& sampling) {
  std::int64_t divergences = 0, deepest = 0, total = 0;
  for (const Findings::Chain& chain : sampling.chains) {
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

template <class T>
std::string listed(const std::vector<T>& values) {
  std::string text;
  for (const T value : values) text += fmt::format(" {:g}", static_cast<double>(value));
  return text;
}

}  // namespace

std::string Draws::heading(const std::vector<std::string>& names) {
  std::string text = ".chain,.iteration";
  for (const std::string& name : names) text += ',' + csv_cell(name);
  return text + '\n';
}

std::string Draws::row(int chain, std::int64_t number, std::span<const double> values) {
  std::string text = fmt::format(FMT_COMPILE("{},{}"), chain, number);
  for (const double value : values) (text += ',') += csv_cell(value);
  return text + '\n';
}

Draws::Draws(const std::vector<std::filesystem::path>& files, std::vector<std::string> names, std::size_t parameters)
    : names_(std::move(names)), parameters_(parameters), columns_(names_.size()) {
  std::vector<Columns> chains;
  std::size_t shortest = SIZE_MAX;
  for (const std::filesystem::path& file : files) {
    Columns columns = read_columns(file, names_.size());
    if (columns[0].empty()) continue;
    shortest = std::min(shortest, columns[0].size());
    chains.push_back(std::move(columns));
  }
  chains_ = static_cast<int>(chains.size());
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    for (Columns& chain : chains)
      std::copy_n(std::exchange(chain[i], {}).begin(), shortest, back_inserter(columns_[i]));
  }
}

void Draws::describe(Findings::Sampling& sampling) const {
  if (size() == 0) return sampling.complaints.emplace_back("no draw was kept after warm-up"), void();
  sampling.pooled_chains = chains_;
  sampling.draws_each = size() / chains_;
  sampling.names = names_;
  sampling.summaries = summarise_draws(columns_, chains_);
  // A page must stay small however many parameters there are.
  const std::size_t points =
      std::min(sampling.draws_each, std::clamp<std::size_t>(400000 / (names_.size() * chains_), 50, 500));
  for (const std::vector<double>& column : columns_) {
    std::vector<double>& trace = sampling.traces.emplace_back();
    for (std::size_t i = 0; i < points * chains_; ++i) trace.push_back(column[i * sampling.draws_each / points]);
  }

  const std::vector<DrawSummary>& all = sampling.summaries;
  const double enough = least_size_a_chain * chains_;
  const auto no_figure = [](const DrawSummary& /*summary*/) { return ""; };
  complain(
      sampling, "the draws of {} never changed",
      [&](std::size_t i) { return i <= parameters_ && all[i].deviation == 0; }, no_figure);
  complain(
      sampling, fmt::format("R-hat is above {} for {{}}, so the chains have not mixed; run them for longer", most_rhat),
      [&](std::size_t i) { return all[i].rhat - most_rhat; },
      [](const DrawSummary& summary) { return fmt::format(" ({:.3f})", summary.rhat); });
  complain(
      sampling,
      fmt::format("the effective sample size is below {} for {{}}, so intervals are unreliable; draw more", enough),
      [&](std::size_t i) { return enough - least_size(all[i]); },
      [](const DrawSummary& summary) { return fmt::format(" ({:.0f})", least_size(summary)); });
  complain_of_trajectories(sampling);
}

std::string Draws::csv() const {
  std::string text = heading(names_);
  std::vector<double> values(columns_.size());
  for (std::size_t k = 0; k < size(); ++k) {
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = columns_[i][k];
    const std::size_t each = size() / chains_;
    text += row(static_cast<int>(1 + k / each), static_cast<std::int64_t>(1 + k % each), values);
  }
  return text;
}

std::string Draws::psv() const {
  std::string bytes = psv_heading(parameters_);
  for (std::size_t k = 0; k < size(); ++k) {
    for (std::size_t i = 1; i <= parameters_; ++i) bytes += psv_row({&columns_[i][k], 1});
  }
  return bytes;
}

std::string Draws::ecm() const {
  const auto count = static_cast<double>(size());
  std::vector<double> centred;
  centred.reserve(parameters_ * size());
  for (const std::vector<double>& column : std::span(columns_).subspan(1, parameters_)) {
    const double mean = std::reduce(column.begin(), column.end()) / count;
    for (const double value : column) centred.push_back(value - mean);
  }
  std::vector<double> covariance(parameters_ * parameters_);
  const Runs runs{centred.data(), parameters_, size()};
  add_dot_products(1 / count, runs, runs, size(), covariance.data(), parameters_);
  return psv_row(covariance);
}

std::string Draws::hst(const Findings::Sampling& sampling, double step_factor, int seed) const {
  constexpr double most_bins = 800;  // On each side of the mean.
  std::vector<double> widths, means, spreads, last_draw;
  std::vector<long> lowest, highest;
  std::string blocks;
  for (std::size_t i = 1; i <= parameters_; ++i) last_draw.push_back(columns_[i].back());
  for (std::size_t i = 1 + parameters_; i < names_.size(); ++i) {
    const double mean = means.emplace_back(sampling.summaries[i].mean);
    spreads.push_back(2 * std::hypot(sampling.summaries[i].deviation, 1e-10));
    const double width = widths.emplace_back(200 * spreads.back() / (2 * most_bins + 1));
    std::map<long, double> counts;
    for (const double value : columns_[i])
      ++counts[std::isnan(mean) ? 0 : std::lround(std::clamp((value - mean) / width, -most_bins, most_bins))];
    lowest.push_back(counts.begin()->first - 1);
    highest.push_back(counts.rbegin()->first + 1);

    // ADMB counts an array's elements from 1, whatever their indices.
    const auto object = [&](std::size_t k) { return names_[k].substr(0, names_[k].find('[')); };
    std::size_t first = i;
    while (first > 1 + parameters_ && object(first - 1) == object(i)) --first;
    const bool is_alone = first == i && (i + 1 == names_.size() || object(i + 1) != object(i));
    blocks += fmt::format("{}#{}{}\n", blocks.empty() ? "" : "\n", object(i),
                          is_alone ? "" : fmt::format("[{}]", i - first + 1));
    for (long bin = lowest.back(); bin <= highest.back(); ++bin) {
      blocks += fmt::format("{:g} {:g}\n", mean + static_cast<double>(bin) * width,
                            counts[bin] / (static_cast<double>(size()) * width));
    }
  }
  if (blocks.empty()) return "";
  std::int64_t iterations = 0;
  for (const Findings::Chain& chain : sampling.chains) iterations += chain.iterations;
  return fmt::format(
      "# samples sizes\n{}\n# step size scaling factor\n{:g}\n# step sizes\n{}\n# means\n{}\n# standard devs\n{}\n"
      "# lower bounds\n{}\n# upper bounds\n{}\n#number of parameters\n{}\n"
      "#current parameter values for mcmc restart\n{}\n#random number seed\n{}\n{}",
      iterations, step_factor, listed(widths), listed(means), listed(spreads), listed(lowest), listed(highest),
      parameters_, listed(last_draw), -seed, blocks);
}

std::string psv_heading(std::size_t parameters) {
  const auto count = static_cast<int>(parameters);
  return {reinterpret_cast<const char*>(&count), sizeof count};
}

std::string psv_row(std::span<const double> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

std::string diagnostics_csv(const Findings::Sampling& sampling) {
  std::string text = "variable,mean,sd,q2.5,median,q97.5,rhat,ess_bulk,ess_tail\n";
  for (std::size_t i = 0; i < sampling.names.size(); ++i) {
    const auto [mean, deviation, low, median, high, rhat, bulk, tail] = sampling.summaries[i];
    text += csv_cell(sampling.names[i]);
    for (const double figure : {mean, deviation, low, median, high, rhat, bulk, tail}) text += ',' + csv_cell(figure);
    text += '\n';
  }
  return text;
}

std::string diagnostics_table(const Findings::Sampling& sampling) {
  constexpr std::size_t most_rows = 20;
  std::vector<std::size_t> rows(sampling.names.size());
  std::iota(rows.begin(), rows.end(), 0);
  std::string text;
  if (rows.size() > most_rows) {
    std::ranges::stable_sort(rows, {}, [&](std::size_t i) { return least_size(sampling.summaries[i]); });
    text =
        fmt::format("The {} of {} quantities with the smallest effective sample sizes:\n", most_rows / 2, rows.size());
    rows.resize(most_rows / 2);
  }
  std::size_t width = 4;
  for (const std::size_t i : rows) width = std::max(width, sampling.names[i].size());
  text += fmt::format("{:{}} {:>11} {:>11} {:>11} {:>11} {:>6} {:>9} {:>9}\n", "name", width, "mean", "sd", "2.5%",
                      "97.5%", "R-hat", "bulk ESS", "tail ESS");
  for (const std::size_t i : rows) {
    const auto [mean, deviation, low, median, high, rhat, bulk, tail] = sampling.summaries[i];
    text += fmt::format("{:{}} {:>11.5g} {:>11.5g} {:>11.5g} {:>11.5g} {:>6.3f} {:>9.0f} {:>9.0f}\n", sampling.names[i],
                        width, mean, deviation, low, high, rhat, bulk, tail);
  }
  return text;
}

}  // namespace admb
