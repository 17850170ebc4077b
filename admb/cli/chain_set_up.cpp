#include "admb/cli/chain_set_up.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "admb/base/files.hpp"
#include "admb/model/file_names.hpp"
#include "admb/model/reported.hpp"
#include "admb/output/matrix_files.hpp"

namespace admb {
namespace {

namespace fs = std::filesystem;

/// The natural values in the file of -mcpin.
Vector read_first_values(const Posterior& posterior, const std::string& file) {
  cifstream values(file.c_str());
  if (!values) throw Error("", fmt::format("cannot read {}, the file of -mcpin: it is missing or unreadable", file));
  Vector natural(posterior.active().size());
  for (Eigen::Index i = 0; i < natural.size(); ++i) {
    const std::string& name = posterior.active().elements()[i].name;
    natural[i] = values.number({name.c_str()});
    const initial_params& parameter = posterior.parameter(i);
    if (parameter.is_bounded() && (natural[i] < parameter.minb || natural[i] > parameter.maxb)) {
      throw Error(file, fmt::format("value {}, {}, is for {}, and must be within its bounds ({}, {})", i + 1,
                                    natural[i], name, parameter.minb, parameter.maxb));
    }
  }
  if (values.has_value()) {
    throw Error(file, fmt::format("there are more than {} values; -mcpin takes those of the estimated parameters only, "
                                  "with no fixed ones",
                                  natural.size()));
  }
  return natural;
}

Vector position_of_fit(const Posterior& posterior, const Findings& found, bool reads_earlier_fit) {
  if (reads_earlier_fit && !found.estimate.was_fitted()) {
    const fs::path file = input_path(working_file("admodel.hes"));
    if (const std::optional<Vector> stored = read_estimates(file, std::ssize(posterior.fixed())))
      return posterior.position_at_estimates(*stored);
  }
  return posterior.position_of(posterior.active().natural_values());
}

Vector first_position(const Posterior& posterior, const Findings& found, const SamplingOptions& asked) {
  return asked.start_file ? posterior.position_of(read_first_values(posterior, *asked.start_file))
                          : position_of_fit(posterior, found, asked.is_named);
}

/// This run's, or else the one that an earlier run left.
FitCovariance covariance_of_fit(const Posterior& posterior, const Findings& found) {
  if (found.has_errors()) return *found.uncertainty->covariance;
  const fs::path file = input_path(working_file("admodel.cov"));
  if (fs::exists(file)) return read_covariance(file, std::ssize(posterior.fixed()));
  throw Error("", fmt::format("there is no {} to shape a chain's steps\nhint: fit the model without -nohess, -est and "
                              "-noest first, or give -mcdiag",
                              working_file("admodel.cov")));
}

ChainStart start_from(Vector position, const Posterior& posterior, const Findings& found,
                      const SamplingOptions& asked) {
  ChainStart start{.position = std::move(position), .is_dispersed = !asked.start_file, .weakening = asked.weakening};
  if (asked.shape == SamplingOptions::Shape::hessian) {
    start.shape = covariance_of_fit(posterior, found);
    start.shape_source = "the matrix in admodel.cov";
    if (!posterior.random().empty() && (asked.start_file || asked.resumes))
      start.estimates = position_of_fit(posterior, found, true);
  } else if (asked.shape == SamplingOptions::Shape::earlier_chain) {
    start.shape = ChainStart::DrawCovariance{read_draw_covariance(model_file(".ecm"), std::ssize(posterior.names()))};
    start.shape_source = "the matrix in " + model_file(".ecm");
  }
  return start;
}

SavedChain with_files(Chain chain, int number, const Posterior& posterior, const SamplingOptions& asked) {
  constexpr int draws_without_mcsave = 10000;
  const int thinning = asked.thinning.value_or(1 + (asked.iterations - 1) / draws_without_mcsave);
  return {chain_folder(number, asked), ChainRun{std::move(chain), number, thinning, asked.iterations},
          draw_names(posterior, asked.keeps_derived), posterior.names().size(),
          SavedChain::Files{.psv = asked.thinning.has_value(), .for_adnuts = asked.is_named}};
}

/// A chain that goes on from the last draw of a .psv, which is all that ADMB leaves of one.
SavedChain chain_after_psv(Posterior& posterior, const Findings& found, const SamplingOptions& asked) {
  const std::string file = model_file(".psv");
  const std::size_t parameters = posterior.names().size();
  const std::optional<Vector> last = read_last_psv_row(file, parameters);
  if (!last) {
    throw Error("", fmt::format("-mcr cannot append to {}: it does not hold whole draws of this model's {} parameters",
                                file, parameters));
  }
  const ChainStart start = start_from(posterior.position_of((*last)(posterior.sampled())), posterior, found, asked);
  // Each such restart needs numbers of its own, though it has the same seed.
  const std::uintmax_t size = fs::file_size(file);
  const RandomStream random(asked.seed, -static_cast<int>(size / (parameters * sizeof(double)) % INT_MAX));
  SavedChain chain = with_files(start_chain(posterior, asked.sampler, start, random), 1, posterior, asked);
  chain.adopt_psv(size);
  return chain;
}

}  // namespace

fs::path chain_folder(int number, const SamplingOptions& asked) {
  return asked.chains == 1 ? fs::path(working_file("")) : fs::path(model_file(".chains")) / std::to_string(number);
}

std::vector<SavedChain> new_chains(Posterior& posterior, const Findings& found, const SamplingOptions& asked) {
  const ChainStart start = start_from(first_position(posterior, found, asked), posterior, found, asked);
  std::vector<SavedChain> chains;
  for (Chain& chain : start_chains(posterior, asked.sampler, start, asked.chains, asked.seed))
    chains.push_back(with_files(std::move(chain), static_cast<int>(chains.size()) + 1, posterior, asked));
  if (asked.chains == 1) return chains;
  fs::remove_all(model_file(".chains"));
  for (const char* extension : {".chain", ".draws.csv"}) fs::remove(model_file(extension));
  if (asked.thinning) fs::remove(model_file(".psv"));
  return chains;
}

std::vector<SavedChain> load_chains(const SamplingOptions& asked) {
  std::vector<SavedChain> chains;
  for (int number = 1; number <= asked.chains; ++number)
    chains.push_back(SavedChain::load(chain_folder(number, asked)));
  return chains;
}

std::vector<SavedChain> resumed_chains(Posterior& posterior, const Findings& found, const SamplingOptions& asked) {
  if (asked.chains == 1 && !SavedChain::exists_in(chain_folder(1, asked))) {
    if (fs::exists(model_file(".chains")))
      throw Error("", "the last run had several chains; give -mcr its -chains too");
    if (fs::exists(model_file(".psv"))) return {chain_after_psv(posterior, found, asked)};
  }
  std::vector<SavedChain> chains = load_chains(asked);
  const bool finishes =
      std::ranges::any_of(chains, [&](const SavedChain& each) { return each.was_cut_short(asked.iterations); });
  for (SavedChain& chain : chains) {
    if (asked.sampler.method != chain.chain().settings().method)
      throw Error(
          "",
          "-mcr must have the sampler that began the chain; give its flag again, or start a new chain, without -mcr");
    if (const std::optional<std::string> mismatch = mismatch_of(chain, posterior)) throw cannot_go_on(chain, *mismatch);
    chain.extend(asked.iterations, finishes);
    if (asked.is_thinning_given) chain.run().thinning = *asked.thinning;
    if (asked.thinning) chain.start_psv();
  }
  return chains;
}

std::optional<std::string> mismatch_of(const SavedChain& chain, Posterior& posterior) {
  if (!std::ranges::equal(posterior.names(), std::span(chain.names()).subspan(1, chain.parameters())))
    return "it has other parameters than the model has";
  const std::size_t derived = chain.names().size() - 1 - chain.parameters();
  if (derived > 0 && derived != reported_cells().size()) return "it has other sdreport objects than the model has";
  return change_of_density(posterior, chain.chain());
}

Error cannot_go_on(const SavedChain& chain, const std::string& mismatch) {
  return {"",
          fmt::format("the chain in {} cannot go on here: {}\nhint: give the data and flags that it had, or start a "
                      "new chain, without -mcr",
                      chain.archive_file().string(), mismatch)};
}

}  // namespace admb
