#include "admb/laplace/resident/resident_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "admb/device/dispatch.hpp"
#include "admb/device/profile.hpp"

namespace admb {
namespace {

constexpr const char* sweep_name = "sweep of the random effects";

bool agree_with_cpu(const Vector& on_device, const Vector& on_cpu) {
  return dispatch::agrees_with_cpu({on_device.data(), static_cast<std::size_t>(on_device.size())},
                                   {on_cpu.data(), static_cast<std::size_t>(on_cpu.size())});
}

void distrust(const Backend& device) {
  dispatch::distrust_device(fmt::format("{} and the CPU disagree on a {}", device.key(), sweep_name));
}

}  // namespace

ResidentProgram::ResidentProgram(Algebra& algebra, std::span<const std::vector<Scaled>> outputs, Thresholds thresholds)
    : StagedProgram(algebra, outputs), collected_(Vector::Zero(parameters_)) {
  Backend& backend = dispatch::full_backend();
  if (&backend == &cpu_backend()) return;
  const profile::Stopwatch watch;
  Traffic traffic;
  try {
    const TapeRuns runs(tape_, stages_, parameters_, effects_, thresholds.least_in_run);
    if (runs.size_on_device() < thresholds.least_in_all) return;
    for (const TapeRuns::Run& run : runs.runs()) {
      if (run.is_on_device && run.kind != TapeRuns::Run::Kind::jets)
        longest_run_ = std::max<std::size_t>(longest_run_, run.count);
    }
    SweepPlan plan(tape_, runs, outputs.size() + 1);
    device_ = backend.hold_sweeps(plan.program, traffic);
    turns_ = std::move(plan.turns);
  } catch (const DeviceFault& fault) {
    dispatch::give_up_device(fault.what());
  } catch (const std::length_error&) {
    return;  // It has more places than a device can count.
  }
  holder_ = &backend;
  if (device_) profile::add("data of random effects, sent once", 0, backend, longest_run_, watch.seconds(), traffic);
}

void ResidentProgram::compute_part(std::size_t part) {
  if (!device_ || is_host_working_) return StagedProgram::compute_part(part);
  const profile::Stopwatch watch;
  Traffic traffic;
  double* const values = tape_.values();
  for (const Turn& turn : turns_[part]) {
    for (const std::span<const Entry> entries : turn.on_host) tape_.recompute(entries);
    if (!turn.segment) continue;
    sent_.resize(turn.inputs.size());
    received_.resize(turn.outputs.size());
    for (std::size_t i = 0; i < sent_.size(); ++i) sent_[i] = values[turn.inputs[i]];
    traffic += device_->forward(*turn.segment, sent_, received_);
    for (std::size_t i = 0; i < received_.size(); ++i) values[turn.outputs[i]] = received_[i];
  }
  profile::add(sweep_name, 0, *holder_, longest_run_, watch.seconds(), traffic);
}

void ResidentProgram::take_back(std::size_t first_part, std::size_t end_part) {
  if (!device_ || is_host_working_) return StagedProgram::take_back(first_part, end_part);
  const profile::Stopwatch watch;
  Traffic traffic;
  double* const adjoints = tape_.adjoints();
  for (std::size_t part = end_part; part-- > first_part;) {
    for (auto turn = turns_[part].rbegin(); turn != turns_[part].rend(); ++turn) {
      if (turn->segment) {
        sent_.resize(turn->outputs.size());
        received_.resize(turn->inputs.size());
        for (std::size_t i = 0; i < sent_.size(); ++i) sent_[i] = std::exchange(adjoints[turn->outputs[i]], 0.0);
        traffic += device_->reverse(*turn->segment, sent_, received_);
        for (std::size_t i = 0; i < received_.size(); ++i) adjoints[turn->inputs[i]] += received_[i];
      }
      for (auto entries = turn->on_host.rbegin(); entries != turn->on_host.rend(); ++entries) {
        tape_.pass_back(*entries);
        for (const Entry& entry : *entries) std::fill_n(adjoints + entry.result, result_count(entry), 0.0);
      }
    }
  }
  profile::add(sweep_name, 1, *holder_, longest_run_, watch.seconds(), traffic);
}

template <class Work>
decltype(auto) ResidentProgram::on_host(const Work& work) {
  const dispatch::OnCpu on_cpu;
  struct Restore {
    bool& flag;
    bool before;
    ~Restore() { flag = before; }
  } const restore{is_host_working_, std::exchange(is_host_working_, true)};
  return work();
}

template <class Work>
decltype(auto) ResidentProgram::with_fallback(const Work& work) {
  if (device_ && &dispatch::full_backend() != holder_) leave_device();
  try {
    return work();
  } catch (const DeviceFault& fault) {
    dispatch::give_up_device(fault.what());
    leave_device();
    return work();
  }
}

void ResidentProgram::leave_device() {
  device_.reset();
  catch_up();
  sweeps_.clear();
  seeds_.clear();
}

Vector ResidentProgram::effects() const { return Vector::Map(tape_.values() + 1 + parameters_, effects_); }

bool ResidentProgram::catch_up() {
  return on_host([&] {
    const Vector current = effects();
    const auto repeat = [&](const Vector& u, std::size_t end_part, const Seeds& seeds) {
      set_effects(u);
      for (std::size_t part = 1; part < end_part; ++part) compute_part(part);
      for (const auto& [stage, weights] : seeds) StagedProgram::seed(stage, weights);
    };
    tape_.clear_adjoints();
    if (computed_parts_ > 0) compute_part(0);
    bool agrees = true;
    for (const ReverseSweep& sweep : sweeps_) {
      repeat(sweep.effects, sweep.last_stage + 2, sweep.seeds);
      agrees = agree_with_cpu(sweep.slopes, StagedProgram::effect_slopes(sweep.last_stage)) && agrees;
    }
    repeat(current, computed_parts_, seeds_);
    return agrees;
  });
}

void ResidentProgram::set_parameters(const Vector& x) {
  computed_parts_ = stages_at_parameters_ = 0;
  with_fallback([&] { StagedProgram::set_parameters(x); });
  computed_parts_ = 1;
}

const Vector& ResidentProgram::compute(std::size_t stage) {
  const Vector& results = with_fallback([&]() -> const Vector& { return StagedProgram::compute(stage); });
  computed_parts_ = std::max(computed_parts_, stage + 2);
  // Wrong results can keep Newton's method going for thousands of steps, so a long search is checked as it goes.
  constexpr std::size_t stages_of_long_search = 64;
  ++stages_at_parameters_;
  const bool is_suspect = stages_at_parameters_ >= stages_of_long_search && std::has_single_bit(stages_at_parameters_);
  if (!device_ || !(dispatch::is_audit_due(&results) || is_suspect)) return results;
  const Vector of_device = results;
  on_host([&] {
    for (std::size_t part = 0; part <= stage; ++part) compute_part(part);
    StagedProgram::compute(stage);
  });
  if (agree_with_cpu(of_device, results)) {
    results_[stage] = of_device;  // A check must change no result.
  } else {
    distrust(*holder_);
    leave_device();
  }
  return results;
}

Matrix ResidentProgram::jacobian(std::size_t stage, Eigen::Index parameters) {
  if (!device_) return StagedProgram::jacobian(stage, parameters);
  return on_host([&] {
    for (std::size_t part = 0; part <= stage + 1; ++part) compute_part(part);
    return StagedProgram::jacobian(stage, parameters);
  });
}

void ResidentProgram::seed(std::size_t stage, const Vector& weights) {
  StagedProgram::seed(stage, weights);
  if (device_) seeds_.emplace_back(stage, weights);
}

Vector ResidentProgram::effect_slopes(std::size_t last_stage) {
  constexpr std::size_t most_sweeps_kept = 8;  // Quadrature makes one for each of its points.
  Vector slopes = with_fallback([&] { return StagedProgram::effect_slopes(last_stage); });
  if (device_) sweeps_.push_back({effects(), std::exchange(seeds_, {}), last_stage, slopes});
  if (sweeps_.size() == most_sweeps_kept) collect_parameter_slopes();
  return slopes;
}

void ResidentProgram::collect_parameter_slopes() {
  Vector slopes = with_fallback([&] { return StagedProgram::parameter_slopes(); });
  if (device_ && dispatch::is_audit_due(&collected_)) {
    const bool effects_agree = catch_up();
    const Vector expected = on_host([&] { return StagedProgram::parameter_slopes(); });
    if (!effects_agree || !agree_with_cpu(slopes, expected)) {
      distrust(*holder_);
      device_.reset();
      slopes = expected;
    }
  }
  sweeps_.clear();
  collected_ += slopes;
}

Vector ResidentProgram::parameter_slopes() {
  collect_parameter_slopes();
  return std::exchange(collected_, Vector::Zero(parameters_));
}

}  // namespace admb
