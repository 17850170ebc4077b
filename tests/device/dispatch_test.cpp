// How -device auto chooses, with a stand-in for a GPU.
#include "admb/device/dispatch.hpp"

#include <thread>

#include "tests/support/helpers.hpp"

namespace {

using namespace admb;

/// Answers at once, after a delay that dwarfs the CPU's time, or wrongly.
struct StandIn final : Backend {
  struct Resident final : ResidentRows {
    explicit Resident(StandIn& device) : device(device) {}
    Traffic run(const RowProgram& /*program*/, const double* /*inputs*/, double* results) override {
      ++device.runs;
      std::this_thread::sleep_for(device.delay);
      *results = device.answer;
      return {};
    }
    StandIn& device;
  };

  [[nodiscard]] std::string key() const override { return "stand-in"; }
  [[nodiscard]] std::string description() const override { return "the stand-in"; }
  Traffic evaluate(const Batch& batch) override { return cpu_backend().evaluate(batch); }
  Traffic multiply(const DenseProduct& product) override { return cpu_backend().multiply(product); }
  std::unique_ptr<ResidentRows> load(const RowData& /*data*/, Traffic& /*traffic*/) override {
    return std::make_unique<Resident>(*this);
  }

  std::chrono::milliseconds delay{};
  double answer = 0;
  int runs = 0;
};

StandIn stand_in;

/// Adds up 400,000 cosines of 0 until the stand-in has been tried, and then ten times more. Returns its runs in those.
int runs_after_trial(std::chrono::milliseconds delay, double answer) {
  constexpr std::size_t rows = 400000;
  RowData data;
  data.allocate(rows, 1, 0);
  std::fill_n(data.column(0), data.stride, 0.0);
  const RowProgram program{
      {{RowProgram::Code::column}, {RowProgram::Code::cos, {0, RowProgram::none, RowProgram::none}}},
      {},
      {{RowProgram::Output::Kind::total, 1}},
      1,
      1};
  stand_in.delay = delay;
  stand_in.answer = answer;
  stand_in.runs = 0;
  dispatch::use({.find_candidate = []() -> Backend* { return &stand_in; }});
  dispatch::Rows resident(data);
  int runs = 0;
  for (int left = 10, before = 0; left > 0; before = stand_in.runs) {
    double total = 0;
    resident.run(program, nullptr, &total);
    REQUIRE(total == rows);
    if (before > 0) runs += stand_in.runs - before, --left;
  }
  dispatch::use({});
  return runs;
}

}  // namespace

TEST_CASE("auto moves a fused sum to a device only if that is faster and right") {
  CHECK(runs_after_trial(std::chrono::milliseconds(0), 400000) == 10);
  CHECK(runs_after_trial(std::chrono::milliseconds(200), 400000) == 0);
  const Warnings warnings;
  CHECK(runs_after_trial(std::chrono::milliseconds(0), 400001) == 0);
  CHECK_CONTAINS(warnings.text(), "stand-in and the CPU disagree");
}
