#pragma once

#include "admb/analysis/findings.hpp"
#include "admb/cli/sampling_flags.hpp"
#include "admb/output/saved_chain.hpp"

/// The chains that the flags ask for, from the fit and from the files of earlier runs. Each function throws, before any
/// file is changed, if one of those is not usable.
namespace admb {

/// Where chain `number` keeps its files.
[[nodiscard]] std::filesystem::path chain_folder(int number, const SamplingOptions& asked);

/// It removes the files of the chains that these replace.
[[nodiscard]] std::vector<SavedChain> new_chains(Posterior& posterior, const Findings& found,
                                                 const SamplingOptions& asked);
/// For -mcr.
[[nodiscard]] std::vector<SavedChain> resumed_chains(Posterior& posterior, const Findings& found,
                                                     const SamplingOptions& asked);
[[nodiscard]] std::vector<SavedChain> load_chains(const SamplingOptions& asked);

/// Why a chain is not one of this posterior; nothing if it is.
[[nodiscard]] std::optional<std::string> mismatch_of(const SavedChain& chain, Posterior& posterior);
[[nodiscard]] Error cannot_go_on(const SavedChain& chain, const std::string& mismatch);

}  // namespace admb
