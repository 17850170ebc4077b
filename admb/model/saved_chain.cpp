#include "admb/model/saved_chain.hpp"

#include <fmt/format.h>

#include "admb/base/interruption.hpp"
#include "admb/device/profile.hpp"
#include "admb/model/console.hpp"
#include "admb/model/draws.hpp"
#include "admb/model/fit_notes.hpp"

namespace admb {
namespace {

constexpr const char* archive_kind = "chain 1";
constexpr const char* start_anew = "start a new chain, without -mcr";
constexpr int draws_without_mcsave = 10000;

std::string file_name(const char* extension) {
  return std::filesystem::path(model_file(extension)).filename().string();
}

}  // namespace

SavedChain::SavedChain(std::filesystem::path folder, Chain chain, const Posterior& posterior,
                       const ChainSettings& asked, int number)
    : folder_(std::move(folder)),
      chain_(std::move(chain)),
      names_(posterior.names()),
      parameters_(names_.size()),
      number_(number),
      thinning_(asked.thinning.value_or(1 + (asked.iterations - 1) / draws_without_mcsave)),
      asked_iterations_(asked.iterations),
      end_(asked.iterations) {
  names_.insert(names_.begin(), "lp__");
  if (asked.keeps_derived) std::ranges::move(notes::derived_names(), std::back_inserter(names_));
  draws_ = {file_name(".draws.csv"), 0, Draws::heading(names_)};
  if (asked.thinning) start_psv();
  if (!asked.is_named) return;
  unbounded_.name = "unbounded.csv";
  by_sampler_ = asked.sampler.uses_gradients()
                    ? GrowingFile{"adaptation.csv", 0,
                                  "accept_stat__,stepsize__,treedepth__,n_leapfrog__,divergent__,energy__,lp__\n"}
                    : GrowingFile{"rwm_lp.txt", 0, "log-posterior\n"};
}

void SavedChain::start_psv() { psv_ = {file_name(".psv"), 0, psv_heading(parameters_)}; }

bool SavedChain::exists_in(const std::filesystem::path& folder) {
  return std::filesystem::exists(folder / file_name(".chain"));
}

SavedChain SavedChain::load(const std::filesystem::path& folder) {
  const std::filesystem::path file = folder / file_name(".chain");
  if (!exists_in(folder))
    throw Error("", fmt::format("there is no {} to go on from\nhint: {}", file.string(), start_anew));
  auto saved = Archive::load<SavedChain>(file, archive_kind, start_anew);
  saved.folder_ = folder;
  for (const GrowingFile* each : saved.files()) each->check(folder);
  return saved;
}

void SavedChain::store(Archive& archive) {
  archive(chain_, names_, parameters_, number_, thinning_, asked_iterations_, end_, kept_);
  for (GrowingFile* each : files()) archive(*each);
}

void SavedChain::save() {
  // A new chain's files are emptied first, so that no older one can be found beside its archive.
  for (const GrowingFile* each : files()) {
    if (!each->name.empty() && each->written == 0) std::filesystem::remove(folder_ / each->name);
  }
  Archive::save(folder_ / file_name(".chain"), archive_kind, *this);
  for (GrowingFile* each : files()) each->flush(folder_);
}

bool SavedChain::was_cut_short(const ChainSettings& asked) const {
  return chain_.iteration() < end_ && asked.iterations == asked_iterations_;
}

void SavedChain::check_posterior(Posterior& posterior) {
  const auto refusal = [&](const std::string& reason) {
    return Error("",
                 fmt::format("the chain in {} cannot go on here: {}\nhint: give the data and flags that it had, or {}",
                             (folder_ / file_name(".chain")).string(), reason, start_anew));
  };
  const std::vector<std::string> names = posterior.names();
  if (!std::ranges::equal(names, std::span(names_).subspan(1, parameters_)))
    throw refusal("it has other parameters than the model has");
  if (const std::size_t derived = names_.size() - 1 - parameters_;
      derived > 0 && derived != notes::derived_names().size()) {
    throw refusal("it has other sdreport objects than the model has");
  }
  const Point& at = chain_.at();
  const double now = posterior.start_at(at.x, chain_.settings()).f;
  const auto differ = [&](double a, double b) { return std::fabs(a - b) > 1e-4 + 1e-8 * std::fabs(a); };
  // An objective that draws random numbers does not even agree with itself.
  if (differ(now, at.f) && !differ(now, posterior.start_at(at.x, chain_.settings()).f))
    throw refusal(fmt::format("its last log density was {:.10g}, but the model now gives {:.10g}", -at.f, -now));
}

void SavedChain::extend(Posterior& posterior, const ChainSettings& asked, int more) {
  if (asked.sampler.method != chain_.settings().method) {
    throw Error("",
                fmt::format("-mcr must have the sampler that began the chain; give its flag again, or {}", start_anew));
  }
  check_posterior(posterior);
  asked_iterations_ = asked.iterations;
  if (more > 0) end_ = chain_.iteration() + more;
  if (!asked.thinning) return;
  if (CommandLine(ad_comm::argc, ad_comm::argv).has("-mcsave")) thinning_ = *asked.thinning;
  if (!writes_psv()) start_psv();
}

void SavedChain::keep(const Posterior& posterior, const Transition& made) {
  const Posterior::Draw& draw = posterior.draw();
  const double log_density = -chain_.at().f;
  const bool is_hamiltonian = chain_.settings().uses_gradients();
  if (writes_psv()) psv_.pending += psv_row(draw.parameters);
  if (!unbounded_.name.empty()) {
    const Vector x = is_hamiltonian ? draw.x : posterior.as_in_fit(draw.x);
    unbounded_.pending += fmt::format("{:g}\n", fmt::join(x.begin(), x.end(), ", "));
    by_sampler_.pending += is_hamiltonian
                               ? fmt::format("{:g},{:g},{},{},{:d},{:g},{:g}\n", made.acceptance, made.step, made.depth,
                                             made.evaluations, made.is_divergent, made.energy, log_density)
                               : fmt::format("{:g}\n", -draw.objective);
  }
  if (chain_.iteration() <= chain_.settings().warmup) return;
  std::vector<double> values{log_density};
  values.insert(values.end(), draw.parameters.begin(), draw.parameters.end());
  values.insert(values.end(), draw.derived.begin(), draw.derived.end());
  values.resize(names_.size(), NAN);
  draws_.pending += Draws::row(number_, ++kept_, values);
}

void SavedChain::run(Posterior& posterior, const ChainSettings& asked) {
  if (asked.is_worker) check_posterior(posterior);
  const Interruption interruption;
  const int label = asked.is_worker ? number_ : asked.label;
  const std::int64_t warmup = chain_.settings().warmup;
  const profile::Stopwatch watch;
  const double time_limit = 60 * asked.minutes.value_or(HUGE_VAL);
  double next_save = 1;
  const auto is_kept = [&](std::int64_t i) { return (i - 1) % thinning_ == 0; };
  const auto is_shown = [&](std::int64_t i) { return asked.refresh > 0 && (i % asked.refresh == 0 || i == end_); };
  const auto pauses = [&](std::int64_t i) {
    return is_kept(i) || is_shown(i) || i == end_ || Interruption::has_come() ||
           watch.seconds() > std::min(next_save, time_limit);
  };

  save();
  try {
    chain_.refresh(posterior);
    while (chain_.iteration() < end_ && !Interruption::has_come() && watch.seconds() <= time_limit) {
      const Transition made = chain_.advance(posterior, pauses);
      const std::int64_t i = chain_.iteration();
      if (is_kept(i)) keep(posterior, made);
      if (is_shown(i)) {
        console::say(fmt::format("Chain {}: Iteration: {:{}}/{} [{:3}%] ({})\n", label, i, std::to_string(end_).size(),
                                 end_, 100 * i / end_, i <= warmup ? "Warmup" : "Sampling"));
      }
      if (const double now = watch.seconds(); now > next_save) {
        save();
        next_save = now + std::max(1.0, 30 * (watch.seconds() - now));  // A large metric is slow to write.
      }
    }
  } catch (const std::exception&) {
    save();
    throw;
  }
  save();
  const Findings::Chain made = facts();
  std::string text = fmt::format("Chain {}: {} {} iterations after {:.2f} s", label,
                                 made.iterations < end_ ? "stopped at" : "finished", made.iterations, watch.seconds());
  if (made.iterations > warmup) {
    text +=
        fmt::format("; acceptance {:.2f}, step {:.3g}, {} divergences", made.acceptance, made.step, made.divergences);
  }
  console::say(text + '\n');
}

Findings::Chain SavedChain::facts() const {
  const auto [iterations, divergences, deepest_trees, evaluations, acceptance] = chain_.tally();
  return {chain_.iteration(), chain_.settings().warmup,
          divergences,        deepest_trees,
          evaluations,        acceptance / static_cast<double>(iterations),
          chain_.step()};
}

}  // namespace admb
