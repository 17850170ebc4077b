#include "admb/laplace/loose_constants.hpp"

#include <algorithm>

#include "admb/graph/fingerprint.hpp"
#include "admb/graph/graph.hpp"

namespace admb {
namespace {

bool have_same_bits(double a, double b) { return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b); }

std::uint64_t hash_of_operations() {
  std::uint64_t hash = combine(tape.slot_count(), tape.data_size());
  for (const Entry& entry : tape.entries()) {
    hash = combine(hash + static_cast<std::uint64_t>(entry.op), std::uint64_t{entry.count} << 32U | entry.result) +
           combine(entry.left, entry.right);
  }
  return hash;
}

/// Which of the tape's values and data are constants that a graph can take as inputs.
struct Replaceable {
  explicit Replaceable(std::size_t inputs) : slots(tape.slot_count(), true), data(tape.data_size(), true) {
    std::fill_n(slots.begin(), inputs + 1, false);
    for (const Entry& entry : tape.entries()) {
      for (Index i = 0; i < result_count(entry); ++i)
        slots[entry.result + i] = entry.op == Op::gather && tape.sources(entry)[i] == 0;
      const Outline outline = entry.op == Op::large ? tape.large(entry).outline() : Outline();
      for (int i = 0; outline.kernel == nullptr && i < outline.arity; ++i) {
        if (outline.operands.at(i).constant)
          std::fill_n(data.begin() + outline.operands.at(i).start, outline.sizes.at(i), false);
      }
    }
  }

  std::vector<bool> slots, data;
};

/// Adds the replaceable places where the numbers differ.
void add_changes(const std::vector<double>& before, const double* now, const std::vector<bool>& is_replaceable,
                 std::vector<Index>& places) {
  for (Index place = 0; place < before.size(); ++place) {
    if (is_replaceable[place] && before[place] != now[place] && !have_same_bits(before[place], now[place]))
      places.push_back(place);
  }
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());
}

class SuppliedProgram final : public InnerProgram {
 public:
  SuppliedProgram(std::unique_ptr<InnerProgram> whole, const Vector& constants)
      : whole_(std::move(whole)), constants_(constants) {}

  void set_parameters(const Vector& x) override {
    whole_->set_parameters((Vector(x.size() + constants_.size()) << x, constants_).finished());
  }
  void set_effects(const Vector& u) override { whole_->set_effects(u); }
  const Vector& compute(std::size_t stage) override { return whole_->compute(stage); }
  [[nodiscard]] const Vector& outputs(std::size_t stage) const override { return whole_->outputs(stage); }
  [[nodiscard]] Matrix jacobian(std::size_t stage, Eigen::Index parameters) override {
    return whole_->jacobian(stage, parameters);
  }

  void seed(std::size_t stage, const Vector& weights) override { whole_->seed(stage, weights); }
  Vector effect_slopes(std::size_t last_stage) override { return whole_->effect_slopes(last_stage); }
  [[nodiscard]] Vector parameter_slopes() override {
    const Vector slopes = whole_->parameter_slopes();
    return slopes.head(slopes.size() - constants_.size());
  }

  [[nodiscard]] double time(std::size_t stage) const override { return whole_->time(stage); }
  [[nodiscard]] double mode_time() const override { return whole_->mode_time(); }

 private:
  std::unique_ptr<InnerProgram> whole_;
  const Vector& constants_;
};

}  // namespace

void LooseConstants::compare(std::size_t inputs) {
  const std::uint64_t operations = hash_of_operations();
  if (std::exchange(operations_, operations) == operations) {
    const Replaceable replaceable(inputs);
    std::erase_if(slots_, [&](Index slot) { return !replaceable.slots[slot]; });
    add_changes(last_values_, tape.values(), replaceable.slots, slots_);
    add_changes(last_data_, tape.at({}), replaceable.data, data_);
  } else {
    slots_.clear();
    data_.clear();
  }
  last_values_.assign(tape.values(), tape.values() + tape.slot_count());
  last_data_.assign(tape.at({}), tape.at({}) + tape.data_size());
}

double* LooseConstants::place_of(Index number) const {
  if (number < slots_.size()) return slots_[number] < tape.slot_count() ? tape.values() + slots_[number] : nullptr;
  const Index place = data_[number - slots_.size()];
  return place < tape.data_size() ? tape.at({place}) : nullptr;
}

Vector LooseConstants::read() const {
  return Vector::NullaryExpr(count(), [&](Eigen::Index number) {
    const double* place = place_of(number);
    return place != nullptr ? *place : 0.0;
  });
}

std::unique_ptr<InnerProgram> LooseConstants::supplied_to(std::unique_ptr<InnerProgram> program) const {
  if (count() == 0) return program;
  return std::make_unique<SuppliedProgram>(std::move(program), values_);
}

LooseConstants::Marks::Marks(const LooseConstants& constants) {
  for (Index number = 0; number < constants.count(); ++number) {
    if (double* place = constants.place_of(number))
      originals_.emplace_back(place, std::exchange(*place, Graph::mark_of_spare(number)));
  }
  if (constants.slots_.empty() || originals_.size() < constants.count()) return;
  // A gather's copy of a marked slot would otherwise pass for a value that the model has overwritten.
  for (const Entry& entry : tape.entries()) {
    for (Index i = 0; entry.op == Op::gather && i < entry.count; ++i) {
      const double source = tape.values()[tape.sources(entry)[i]];
      double* copy = tape.values() + entry.result + i;
      const std::optional<Index> number = Graph::spare_marked_by(source);
      if (number && *number < constants.count() && have_same_bits(originals_[*number].second, *copy))
        originals_.emplace_back(copy, std::exchange(*copy, source));
    }
  }
}

LooseConstants::Marks::~Marks() {
  for (const auto& [place, value] : originals_) *place = value;
}

}  // namespace admb
