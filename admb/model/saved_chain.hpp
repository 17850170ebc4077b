#pragma once

#include "admb/base/growing_file.hpp"
#include "admb/model/findings.hpp"
#include "admb/model/posterior.hpp"

namespace admb {

/// A chain and its files, in a folder. What MODEL.chain holds lets it go on after any interruption.
class SavedChain {
 public:
  SavedChain() = default;
  /// One that has not begun, and has written nothing yet. It is number `number` in the CSV file.
  SavedChain(std::filesystem::path folder, Chain chain, const Posterior& posterior, const ChainSettings& asked,
             int number);
  /// Throws if there is none, or if its files are not as it left them.
  [[nodiscard]] static SavedChain load(const std::filesystem::path& folder);
  [[nodiscard]] static bool exists_in(const std::filesystem::path& folder);

  /// Has it append to a .psv of this length, which something else began.
  void adopt_psv(std::uint64_t bytes) { psv_ = {psv_.name, bytes, ""}; }
  /// Whether it stopped before its end, in a run of as many iterations as are asked now.
  [[nodiscard]] bool was_cut_short(const ChainSettings& asked) const;
  /// For -mcr: adds `more` iterations to its end. Throws if it is not a chain of this sampler on this posterior.
  void extend(Posterior& posterior, const ChainSettings& asked, int more);

  /// Writes MODEL.chain, and then what is pending in the other files.
  void save();
  /// Runs it to its end, to the time limit or to Ctrl-C, saving as it goes.
  void run(Posterior& posterior, const ChainSettings& asked);

  [[nodiscard]] const Chain& chain() const { return chain_; }
  [[nodiscard]] Findings::Chain facts() const;
  /// Of the CSV file's values: the log density, then parameters(), then what is derived.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] std::size_t parameters() const { return parameters_; }
  [[nodiscard]] std::filesystem::path draws_file() const { return folder_ / draws_.name; }
  [[nodiscard]] bool writes_psv() const { return !psv_.name.empty(); }

  void store(Archive& archive);

 private:
  [[nodiscard]] std::array<GrowingFile*, 4> files() { return {&draws_, &psv_, &unbounded_, &by_sampler_}; }
  void check_posterior(Posterior& posterior);
  void start_psv();
  void keep(const Posterior& posterior, const Transition& made);

  std::filesystem::path folder_;
  Chain chain_;
  std::vector<std::string> names_;
  std::uint64_t parameters_ = 0;
  int number_ = 1, thinning_ = 1, asked_iterations_ = 0;
  std::int64_t end_ = 0, kept_ = 0;
  GrowingFile draws_, psv_, unbounded_, by_sampler_;
};

}  // namespace admb
