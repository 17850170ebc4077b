#pragma once

#include "admb/analysis/sample.hpp"
#include "admb/base/growing_file.hpp"
#include "admb/device/profile.hpp"
#include "admb/output/draw_files.hpp"

namespace admb {

/// A chain and its files, in a folder. What MODEL.chain holds lets it go on after any interruption.
class SavedChain final : public ChainRecorder {
 public:
  /// Which files it writes besides MODEL.draws.csv.
  struct Files {
    bool psv = false;
    bool for_adnuts = false;
  };

  SavedChain() = default;
  /// One that has not begun, and has written nothing yet. `names` and `parameters` are as in Draws.
  SavedChain(std::filesystem::path folder, ChainRun run, std::vector<std::string> names, std::size_t parameters,
             Files files);
  /// Throws if there is none, or if its files are not as it left them.
  [[nodiscard]] static SavedChain load(const std::filesystem::path& folder);
  [[nodiscard]] static bool exists_in(const std::filesystem::path& folder);

  /// Has it append to a .psv of this length, which something else began.
  void adopt_psv(std::uint64_t bytes) { psv_ = {psv_.name, bytes, ""}; }
  /// Has it write a .psv from now on, unless it does already.
  void start_psv();
  /// Whether it stopped before its end, in a run that asked for so many iterations.
  [[nodiscard]] bool was_cut_short(int iterations) const;
  /// Notes that a run asks for so many iterations; and adds them to its end, unless that run only `finishes` it.
  void extend(int iterations, bool finishes);

  /// Writes MODEL.chain, and then what is pending in the other files.
  void save();
  /// Runs it as run_chain() does, saving as it goes and however it ends.
  void advance(Posterior& posterior, const ChainPace& pace);

  [[nodiscard]] ChainRun& run() { return run_; }
  [[nodiscard]] const Chain& chain() const { return run_.chain; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] std::size_t parameters() const { return parameters_; }
  [[nodiscard]] std::filesystem::path archive_file() const;
  [[nodiscard]] std::filesystem::path draws_file() const { return folder_ / draws_.name; }
  [[nodiscard]] std::string draws_heading() const { return DrawFormatter::heading(names_, marks_divergences_); }
  /// The rows of that file, once it has been saved.
  [[nodiscard]] std::size_t kept() const { return kept_; }
  [[nodiscard]] bool writes_psv() const { return !psv_.name.empty(); }

  void store(Archive& archive);

 private:
  static constexpr std::size_t file_count = 4;

  [[nodiscard]] std::array<GrowingFile*, file_count> files() { return {&draws_, &psv_, &unbounded_, &by_sampler_}; }

  void keep(const Posterior& posterior, const ChainRun& run, const Transition& made) override;
  void discard() override;
  [[nodiscard]] bool is_checkpoint_due() const override;
  void checkpoint() override;

  std::filesystem::path folder_;
  ChainRun run_;
  std::vector<std::string> names_;
  std::uint64_t parameters_ = 0;
  int asked_iterations_ = 0;
  std::int64_t kept_ = 0;
  GrowingFile draws_, psv_, unbounded_, by_sampler_;
  bool marks_divergences_ = false;

  // The rest is not saved.
  DrawFormatter formatter_;
  std::int64_t kept_at_start_ = 0;
  std::array<std::uint64_t, file_count> bytes_at_start_{};
  profile::Stopwatch since_checkpoint_;
  double seconds_between_checkpoints_ = 1;
};

}  // namespace admb
