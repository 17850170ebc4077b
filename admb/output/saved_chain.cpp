#include "admb/output/saved_chain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "admb/model/file_names.hpp"
#include "admb/output/binary.hpp"

namespace admb {
namespace {

/// Version 2 added the chain's energies, and the column divergent__. Version 3 added the JointNormal.
constexpr const char* chain_kind = "chain 3";
constexpr const char* start_anew = "start a new chain, without -mcr";

}  // namespace

SavedChain::SavedChain(std::filesystem::path folder, ChainRun run, std::vector<std::string> names,
                       std::size_t parameters, Files files)
    : folder_(std::move(folder)),
      run_(std::move(run)),
      names_(std::move(names)),
      parameters_(parameters),
      asked_iterations_(static_cast<int>(run_.end)),
      marks_divergences_(run_.chain.settings().uses_gradients()) {
  draws_ = {model_file_name(".draws.csv"), 0, draws_heading()};
  if (files.psv) start_psv();
  if (!files.for_adnuts) return;
  unbounded_.name = "unbounded.csv";
  by_sampler_ = chain().settings().uses_gradients()
                    ? GrowingFile{"adaptation.csv", 0,
                                  "accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__,lp__\n"}
                    : GrowingFile{"rwm_lp.txt", 0, "log-posterior\n"};
}

void SavedChain::start_psv() {
  if (!writes_psv()) psv_ = {model_file_name(".psv"), 0, psv_heading(parameters_)};
}

std::filesystem::path SavedChain::archive_file() const { return folder_ / model_file_name(".chain"); }

bool SavedChain::exists_in(const std::filesystem::path& folder) {
  return std::filesystem::exists(folder / model_file_name(".chain"));
}

SavedChain SavedChain::load(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / model_file_name(".chain");
  if (!exists_in(folder))
    throw Error("", fmt::format("there is no {} to go on from\nhint: {}", file.string(), start_anew));
  auto saved = Archive::load<SavedChain>(file, chain_kind, start_anew);
  saved.folder_ = folder;
  for (const GrowingFile* each : saved.files()) each->check(folder);
  return saved;
}

void SavedChain::store(Archive& archive) {
  archive(run_.chain, names_, parameters_, run_.number, run_.thinning, asked_iterations_, run_.end, kept_);
  for (GrowingFile* each : files()) archive(*each);
  if (archive.version() >= 2) archive(marks_divergences_);
}

void SavedChain::save() {
  // A new chain's files are emptied first, so that no older one can be found beside its archive.
  for (const GrowingFile* each : files()) {
    if (!each->name.empty() && each->written == 0) std::filesystem::remove(folder_ / each->name);
  }
  Archive::save(archive_file(), chain_kind, *this);
  for (GrowingFile* each : files()) each->flush(folder_);
}

bool SavedChain::was_cut_short(int iterations) const {
  return chain().iteration() < run_.end && iterations == asked_iterations_;
}

void SavedChain::extend(int iterations, bool finishes) {
  asked_iterations_ = iterations;
  if (!finishes) run_.end = chain().iteration() + iterations;
}

void SavedChain::advance(Posterior& posterior, const ChainPace& pace) {
  save();
  kept_at_start_ = kept_;
  std::ranges::transform(files(), bytes_at_start_.begin(), &GrowingFile::written);
  since_checkpoint_ = {};
  try {
    run_chain(posterior, run_, *this, pace);
  } catch (const std::exception&) {
    save();
    throw;
  }
  save();
}

void SavedChain::keep(const Posterior& posterior, const ChainRun& run, const Transition& made) {
  const Posterior::Draw& draw = posterior.draw();
  const bool is_hamiltonian = run.chain.settings().uses_gradients();
  if (writes_psv()) psv_.pending += bytes_of(draw.parameters);
  if (!unbounded_.name.empty()) {
    const Vector x = is_hamiltonian ? draw.x : posterior.as_in_fit(draw.x);
    unbounded_.pending += fmt::format("{:g}\n", fmt::join(x.data(), x.data() + x.size(), ", "));
    by_sampler_.pending += is_hamiltonian
                               ? fmt::format("{:g},{:g},{},{},{:d},{:g},{:g}\n", made.acceptance, made.step, made.depth,
                                             made.evaluations, made.is_divergent, made.energy, -run.chain.at().f)
                               : fmt::format("{:g}\n", -draw.objective);
  }
  if (run.chain.iteration() <= run.chain.settings().warmup) return;
  ++kept_;
  formatter_.append_row(draws_.pending, run.number, kept_, draw_row(posterior, run.chain, names_.size()),
                        marks_divergences_ ? std::optional(made.is_divergent) : std::nullopt);
}

void SavedChain::discard() {
  kept_ = kept_at_start_;
  for (std::size_t i = 0; i < file_count; ++i) {
    GrowingFile& file = *files()[i];
    if (file.name.empty()) continue;
    file.pending.clear();
    file.written = bytes_at_start_[i];
    std::filesystem::resize_file(folder_ / file.name, file.written);
  }
  save();
}

bool SavedChain::is_checkpoint_due() const {
  // Draws wait in memory for a checkpoint, which also writes the metric. So they may grow as large as that, and no
  // more.
  constexpr std::size_t least_pending_bytes = 4 << 20;
  const std::size_t metric_bytes = chain().metric().stored_numbers() * sizeof(double);
  const std::size_t pending = draws_.pending.size() + psv_.pending.size() + unbounded_.pending.size();
  return pending > std::max(least_pending_bytes, metric_bytes) ||
         since_checkpoint_.seconds() > seconds_between_checkpoints_;
}

void SavedChain::checkpoint() {
  constexpr double sampling_a_second_of_saving = 30;
  const profile::Stopwatch saving;
  save();
  seconds_between_checkpoints_ = std::max(1.0, sampling_a_second_of_saving * saving.seconds());
  since_checkpoint_ = {};
}

}  // namespace admb
