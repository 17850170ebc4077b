#pragma once

#include <optional>
#include <vector>

#include "admb/graph/graph.hpp"

namespace admb {

/// A staged tape, cut into runs of entries that do one thing, and shared out between the host and a device.
///
/// The two take turns in each part of the tape: the host runs what it can, then the device, then the host again. A run
/// goes in the first turn that has its operands, so that they wait for each other as seldom as possible.
class TapeRuns {
 public:
  struct Run {
    enum class Kind : std::uint8_t { inputs, elementary, kernel, jets, sums, gather, other };

    Kind kind;
    std::span<const Entry> entries;
    Index result, count;  ///< Its slots.
    std::size_t part;
    std::size_t turn = 0;
    bool is_on_device = false;
    /// False for a gather that only the device reads, which follows its list for itself.
    bool is_needed = true;
  };

  /// The tape starts with the parameters, which part 0 takes, and the effects, which part 1 takes. A run goes to the
  /// device if it has at least `least_size` elements or terms. So does a shorter one that reads an effect or a result
  /// of the device, which then need not cross the bus; unless the device's runs would be shorter than that on average,
  /// as with a long recursion.
  TapeRuns(const Tape& tape, const Stages& stages, Index parameters, Index effects, std::size_t least_size);

  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  /// The device's elements and terms; 0 if the tape has an operation that does not say what it reads.
  [[nodiscard]] std::size_t size_on_device() const { return size_on_device_; }

  /// The slot that a gather has copied, or else this one.
  [[nodiscard]] Index origin(Index slot) const;
  /// Which run fills a slot; nothing for a constant.
  [[nodiscard]] std::optional<std::size_t> maker(Index slot) const {
    return makers_[slot] == no_maker ? std::nullopt : std::optional<std::size_t>(makers_[slot]);
  }
  /// Whether the device reads a slot that it does not fill, or fills one that the host reads.
  [[nodiscard]] bool crosses(Index slot) const { return crosses_[slot]; }

 private:
  static constexpr Index no_maker = UINT32_MAX;

  void add(const Entry& entry, std::size_t part);
  [[nodiscard]] bool continues(const Run& run, const Entry& entry) const;
  [[nodiscard]] std::size_t size_of(const Run& run) const;
  /// Calls use(slot) for each slot that a run reads. Returns false if they are not known.
  template <class Use>
  bool for_each_operand(const Run& run, const Use& use) const;
  void note_read_by_host(Index slot);
  enum class ShortRuns { follow_operands, stay_on_host };
  void share_out(const Stages& stages, ShortRuns rule);
  [[nodiscard]] bool follows_operands(const Run& run) const;
  /// Finds the run's turn, and notes what crosses for it.
  [[nodiscard]] bool place(Run& run);

  const Tape& tape_;
  std::size_t least_size_, size_on_device_ = 0;
  std::vector<Run> runs_;
  std::vector<Index> makers_;  ///< By slot.
  std::vector<bool> crosses_;
};

}  // namespace admb
