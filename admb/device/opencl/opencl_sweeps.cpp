// No two work-items add to one adjoint. Where several numbers read one value, their shares of its adjoint are
// collected by a product with the transposed sparse matrix, in an order that is the same on every run.
#include "admb/device/opencl/opencl_sweeps.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "admb/device/opencl/opencl_segments.hpp"
#include "admb/device/opencl/opencl_source.hpp"

namespace admb {
namespace {

using Place = SweepProgram::Place;

constexpr std::size_t spare_places = 16;  // So that a whole vector can be read from the last element.

/// A term of a sparse matrix over the adjoints: the one at `to` gains the one at `from`, times the weight.
struct Share {
  Place to, from;
  double weight;
};

template <class Use>
void for_each_share(const SweepProgram& program, const SweepProgram::Steps& steps, const Use& use) {
  using Source = SweepProgram::Operand::Kind;
  for (const SweepProgram::Step& step : steps) {
    for (const SweepProgram::Operand& operand : step.operands) {
      if (operand.shares == SweepProgram::Operand::in_place) continue;
      for (std::uint32_t i = 0; i < step.count; ++i) {
        const Place position = operand.first + (operand.kind == Source::shared ? 0 : i);
        use(Share{operand.kind == Source::listed ? program.lists[position] : position, operand.shares + i, 1});
      }
    }
  }
}

template <class Use>
void for_each_share(const SweepProgram& /*program*/, const SweepProgram::Sums& sums, const Use& use) {
  for (std::uint32_t i = 0; i + 1 < sums.starts.size(); ++i) {
    for (std::uint32_t k = sums.starts[i]; k < sums.starts[i + 1]; ++k)
      use(Share{sums.sources[k], sums.result + i, sums.weights.empty() ? 1 : sums.weights[k]});
  }
}

class DeviceSweeps final : public ResidentSweeps {
 public:
  DeviceSweeps(const SweepProgram& program, OpenClQueue& queue, std::string key)
      : queue_(queue), key_(std::move(key)), strip_(queue.is_gpu ? 1 : elements_in_cache / queue.lanes) {
    const std::size_t places = program.place_count + spare_places;
    for (DeviceArray* array : {&values_, &adjoints_}) {
      queue.reserve(*array, places * queue.real_bytes);
      queue.clear(*array, 0, places);
    }
    queue.write(values_, 0, program.first_values);
    queue.reserve(constants_, (program.constants.size() + spare_places) * queue.real_bytes);
    queue.write(constants_, 0, program.constants);
    queue.clear(constants_, program.constants.size(), spare_places);
    std::vector<Place> lists = program.lists;
    lists.resize(lists.size() + spare_places);
    lists_ = send_list(queue, lists);

    std::vector<std::uint32_t> rows(program.place_count, no_row);
    SweepProgram::Steps steps;
    for (const SweepProgram::Segment& given : program.segments) {
      Segment& segment = segments_.emplace_back(Segment{given.first_input, given.first_output});
      for (const auto& work : given.work) {
        Launch& launch = segment.launches.emplace_back();
        std::visit([&](const auto& each) { transpose(program, each, rows, launch); }, work);
        if (const auto* sums = std::get_if<SweepProgram::Sums>(&work)) {
          launch.sums.emplace(queue, sums->starts, sums->sources, sums->weights, std::span<const Place>());
          launch.first = sums->result;
          launch.count = launch.sums->count;
        } else {
          launch.first = steps.size();
          std::ranges::copy(std::get<SweepProgram::Steps>(work), std::back_inserter(steps));
          launch.count = steps.size() - launch.first;
          launch.elements = std::ranges::max(std::get<SweepProgram::Steps>(work), {}, &SweepProgram::Step::count).count;
        }
      }
    }
    if (steps.empty()) return;
    queue.reserve(steps_, std::span(steps).size_bytes());
    queue.write_bytes(steps_, 0, steps.data(), std::span(steps).size_bytes());
    for (const bool is_reverse : {false, true}) {
      (is_reverse ? reverse_ : forward_) = queue.kernel(sweep_source(program.formulas, is_reverse, strip_), "sweep",
                                                        queue.lanes, OpenClQueue::Keep::on_disk);
    }
  }

  Traffic forward(std::size_t number, std::span<const double> inputs, std::span<double> outputs) override {
    Segment& segment = segments_[number];
    return counted([&] {
      queue_.write(values_, segment.first_input, inputs);
      for (Launch& launch : segment.launches) {
        if (launch.sums) {
          launch.sums->multiply(values_, false, {values_, static_cast<cl_long>(launch.first)});
        } else {
          run_steps(forward_, launch);
        }
      }
      queue_.read(values_, segment.first_output, outputs);
    });
  }

  Traffic reverse(std::size_t number, std::span<const double> weights, std::span<double> slopes) override {
    Segment& segment = segments_[number];
    return counted([&] {
      if (std::ranges::any_of(weights, [](double weight) { return weight != 0; }))
        queue_.write(adjoints_, segment.first_output, weights);
      for (auto launch = segment.launches.rbegin(); launch != segment.launches.rend(); ++launch) {
        if (!launch->sums) run_steps(reverse_, *launch);
        for (RowSegments& part : launch->transposed) part.multiply(adjoints_, true, {adjoints_, 0});
        if (launch->sums) queue_.clear(adjoints_, launch->first, launch->count);
      }
      queue_.read(adjoints_, segment.first_input, slopes);
      queue_.clear(adjoints_, segment.first_input, slopes.size());
    });
  }

 private:
  static constexpr std::uint32_t no_row = UINT32_MAX;
  static constexpr std::size_t elements_in_cache = 256;  // Of each step, for a work-item on a CPU.

  struct Launch {
    std::size_t first = 0, count = 0;  ///< Its steps, or the places of its sums.
    std::size_t elements = 0;          ///< Of its longest step.
    std::optional<RowSegments> sums;
    std::vector<RowSegments> transposed;
  };
  struct Segment {
    Place first_input, first_output;
    std::deque<Launch> launches;
  };

  /// Sorts the shares of some work by the adjoints that they go to. `rows` is scratch, with `no_row` at every place.
  template <class Work>
  void transpose(const SweepProgram& program, const Work& work, std::vector<std::uint32_t>& rows, Launch& launch) {
    std::vector<Place> targets;
    std::vector<std::uint32_t> starts{0};
    bool has_weights = false;
    for_each_share(program, work, [&](const Share& share) {
      if (rows[share.to] == no_row) {
        rows[share.to] = static_cast<std::uint32_t>(targets.size());
        targets.push_back(share.to);
        starts.push_back(0);
      }
      ++starts[rows[share.to] + 1];
      has_weights = has_weights || share.weight != 1;
    });
    if (targets.empty()) return;
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<std::uint32_t> next = starts;
    std::vector<Place> sources(starts.back());
    std::vector<double> weights(has_weights ? sources.size() : 0);
    for_each_share(program, work, [&](const Share& share) {
      const std::uint32_t k = next[rows[share.to]]++;
      sources[k] = share.from;
      if (has_weights) weights[k] = share.weight;
    });
    for (const Place target : targets) rows[target] = no_row;
    // Long rows take several launches, which the many short ones need not go through.
    for (const bool takes_long_rows : {false, true}) {
      SweepProgram::Sums part{};
      std::vector<Place> its_targets;
      for (std::size_t row = 0; row < targets.size(); ++row) {
        const std::uint32_t first = starts[row];
        const std::uint32_t end = starts[row + 1];
        if ((end - first > RowSegments::longest) != takes_long_rows) continue;
        part.sources.insert(part.sources.end(), sources.begin() + first, sources.begin() + end);
        if (has_weights) part.weights.insert(part.weights.end(), weights.begin() + first, weights.begin() + end);
        part.starts.push_back(static_cast<std::uint32_t>(part.sources.size()));
        its_targets.push_back(targets[row]);
      }
      if (!its_targets.empty())
        launch.transposed.emplace_back(queue_, std::move(part.starts), part.sources, part.weights, its_targets);
    }
  }

  void run_steps(cl::Kernel& kernel, const Launch& launch) {
    const std::size_t an_item = strip_ * queue_.lanes;
    queue_.launch(kernel, round_up(launch.elements, an_item) / an_item, steps_, static_cast<int>(launch.first),
                  static_cast<int>(launch.count), values_, adjoints_, constants_, lists_);
  }

  template <class Work>
  Traffic counted(const Work& work) {
    naming_faults(key_, "the sweeps of the random effects", work);
    return std::exchange(queue_.traffic, {});
  }

  OpenClQueue& queue_;
  std::string key_;
  std::size_t strip_;  ///< Vectors of elements that a work-item takes.
  DeviceArray values_, adjoints_, constants_, lists_, steps_;
  cl::Kernel forward_, reverse_;
  std::deque<Segment> segments_;
};

}  // namespace

std::unique_ptr<ResidentSweeps> sweeps_on_device(const SweepProgram& program, OpenClQueue& queue,
                                                 const std::string& key) {
  std::size_t longest = std::max({program.place_count, program.constants.size(), program.lists.size()});
  for (const SweepProgram::Segment& segment : program.segments) {
    for (const auto& work : segment.work) {
      if (const auto* sums = std::get_if<SweepProgram::Sums>(&work)) longest = std::max(longest, sums->sources.size());
    }
  }
  if (longest + spare_places > queue.most_reals) return nullptr;
  return std::make_unique<DeviceSweeps>(program, queue, key);
}

}  // namespace admb
