#pragma once

#include <filesystem>

#include "admb/analysis/replicates.hpp"

namespace admb {

/// What a job leaves for the run that started it. The reader throws if the file is damaged.
void write_outcome(const std::filesystem::path& file, FitOutcome outcome);
[[nodiscard]] FitOutcome read_outcome(const std::filesystem::path& file);

/// How each phase of a fit ended, from which another process can retrace() it.
void write_phase_ends(const std::filesystem::path& file, const std::vector<PhaseResult>& phases);
[[nodiscard]] std::vector<PhaseResult> read_phase_ends(const std::filesystem::path& file);

/// What the replicates in a folder were made with.
struct ReplicatePlan {
  int first_seed = 0;
  double jitter = 0;
  double objective = 0;  ///< Of the fit that came before them.
  std::vector<std::string> flags;
  std::optional<std::uint64_t> inputs;  ///< A checksum of its program and input files; nothing in version 1.
};
void write_plan(const std::filesystem::path& file, const ReplicatePlan& plan);
[[nodiscard]] ReplicatePlan read_plan(const std::filesystem::path& file, const std::string& hint);

/// MODEL.replicates.csv: a row for each replicate, and two columns for each quantity that any has.
void write_replicate_table(const std::filesystem::path& file, const Replicates& replicates);

}  // namespace admb
