#pragma once

#include <filesystem>
#include <span>

#include "admb/model/findings.hpp"

namespace admb {

/// The draws after warm-up of chains of one length, and the files that are made from them.
class Draws {
 public:
  /// The heading of a CSV file of draws, and a row of it. The first name, and value, is the log density's.
  [[nodiscard]] static std::string heading(const std::vector<std::string>& names);
  [[nodiscard]] static std::string row(int chain, std::int64_t number, std::span<const double> values);

  /// From each chain's file, cut to the shortest that has any draws. `parameters` follow the first name; the rest are
  /// derived.
  Draws(const std::vector<std::filesystem::path>& files, std::vector<std::string> names, std::size_t parameters);

  [[nodiscard]] std::size_t size() const { return columns_[0].size(); }

  /// Adds their summaries and traces, and what is wrong with them.
  void describe(Findings::Sampling& sampling) const;

  [[nodiscard]] std::string csv() const;
  [[nodiscard]] std::string psv() const;
  /// ADMB's .ecm: the parameters' covariance.
  [[nodiscard]] std::string ecm() const;
  /// ADMB's .hst: a histogram of each derived value, under facts of the chain. Nothing if there are none.
  [[nodiscard]] std::string hst(const Findings::Sampling& sampling, double step_factor, int seed) const;

 private:
  std::vector<std::string> names_;
  std::size_t parameters_;
  int chains_ = 0;
  std::vector<std::vector<double>> columns_;
};

/// The start of a .psv, and a row of it.
[[nodiscard]] std::string psv_heading(std::size_t parameters);
[[nodiscard]] std::string psv_row(std::span<const double> values);

/// The summaries as a CSV file; and as a table for the console, with only the worst if there are many.
[[nodiscard]] std::string diagnostics_csv(const Findings::Sampling& sampling);
[[nodiscard]] std::string diagnostics_table(const Findings::Sampling& sampling);

}  // namespace admb
