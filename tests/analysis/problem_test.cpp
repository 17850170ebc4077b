#include <set>

#include "admb/analysis/derivatives.hpp"
#include "admb/analysis/findings.hpp"
#include "admb/analysis/fit.hpp"
#include "tests/analysis/line_model.hpp"
#include "tests/support/helpers.hpp"

namespace {

using namespace admb;
namespace fs = std::filesystem;

/// Makes an empty folder the current one, and keeps what is printed, while it exists.
class Isolation {
 public:
  Isolation() {
    fs::create_directory(folder_);
    fs::current_path(folder_);
  }
  Isolation(const Isolation&) = delete;
  Isolation& operator=(const Isolation&) = delete;
  ~Isolation() {
    std::cout.rdbuf(console_);
    fs::current_path(folder_before_);
    fs::remove_all(folder_);
  }

  [[nodiscard]] bool has_files() const { return !fs::is_empty(folder_); }
  [[nodiscard]] std::string printed() const { return output_.str() + errors_.text(); }

 private:
  fs::path folder_before_ = fs::current_path();
  fs::path folder_ = fs::temp_directory_path() / ("admb-test-" + std::to_string(std::random_device()()));
  std::ostringstream output_;
  std::streambuf* console_ = std::cout.rdbuf(output_.rdbuf());
  Warnings errors_;
};

SampleRequest short_chains() {
  return {.sampler = {.method = SamplerSettings::Method::no_u_turn, .warmup = 200}, .iterations = 1200, .chains = 2};
}

/// Every number that the four analyses give.
std::vector<double> analyse_all(Problem& problem, const LineModel& model) {
  const Estimate estimate = fit(problem);
  const Uncertainty uncertainty = standard_errors(problem, estimate);
  const std::optional<Profile> profile = profile_likelihood(problem, estimate, model.at_three);
  const Draws draws = sample(problem, estimate, uncertainty, short_chains());

  std::vector<double> numbers{estimate.objective(), uncertainty.log_determinant};
  for (const PhaseResult& phase : estimate.phases) numbers.push_back(phase.fit.evaluations);
  numbers.insert(numbers.end(), uncertainty.values.begin(), uncertainty.values.end());
  numbers.insert(numbers.end(), uncertainty.errors.begin(), uncertainty.errors.end());
  for (const ProfilePoint& point : profile.value().curve.points()) numbers.push_back(point.objective);
  draws.table.for_each_run(0, draws.table.width(), [&](std::span<const double> values, std::size_t /*rows*/) {
    numbers.insert(numbers.end(), values.begin(), values.end());
  });
  return numbers;
}

/// Whether every element of `rows` is the same to rounding as that of `expected`.
bool are_same_draws(const Draws& draws, const Draws& expected) {
  std::array<std::vector<double>, 2> values;
  for (const int i : {0, 1}) {
    const DrawTable& table = i == 0 ? draws.table : expected.table;
    table.for_each_run(0, table.width(), [&](std::span<const double> run, std::size_t /*rows*/) {
      values.at(i).insert(values.at(i).end(), run.begin(), run.end());
    });
  }
  return !values[0].empty() &&
         std::ranges::equal(values[0], values[1], [](double a, double b) { return a == near(b, 1e-9, 1); });
}

Draws walk_of(function_minimizer& model, ReplayMode replay, int seed, Observer& observer) {
  Problem problem(model, {.replay = replay}, observer);
  const Estimate estimate = fit(problem);
  const SamplerSettings walk{.tunes_step = false, .step = 1};
  return sample(problem, estimate, standard_errors(problem, estimate),
                {.sampler = walk, .iterations = 3000, .seed = seed, .thinning = 100});
}

/// Far above its estimate the intercept pays a penalty, by a branch of which the tape is told more or less.
class BranchingModel : public LineModel {
 public:
  enum class Branch { on_variable, on_value, on_two_together, on_raw_cell };
  explicit BranchingModel(Branch branch) : branch_(branch) {}

  void userfunction() override {
    LineModel::userfunction();
    if (is_penalised()) f += 2.0;
  }

 private:
  [[nodiscard]] bool is_penalised() const {
    constexpr double high = best_intercept + 0.3;
    if (branch_ == Branch::on_variable) return intercept > high;
    if (branch_ == Branch::on_value) return value(intercept) > high;
    if (branch_ == Branch::on_raw_cell) return intercept.cell().value > best_intercept + 0.1;
    // Either comparison alone changes nothing.
    const bool is_high = intercept > high;
    const bool is_steep = slope > best_slope + 0.1;
    return is_high && is_steep;
  }

  Branch branch_;
};

}  // namespace

TEST_CASE("one problem fits, finds errors, profiles and samples twice, alike, with no file and nothing printed") {
  std::array<std::vector<double>, 2> rounds;
  bool has_files = true;
  std::string printed;
  LineModel model;
  WarningKeeper observer;
  {
    const Isolation isolation;
    Problem problem(model, {}, observer);
    for (std::vector<double>& numbers : rounds) numbers = analyse_all(problem, model);
    has_files = isolation.has_files();
    printed = isolation.printed();
  }
  CHECK(rounds[0].size() > 8000);
  CHECK(rounds[0] == rounds[1]);
  CHECK(model.reported_phases == std::vector{1, 2, 1, 2});
  CHECK(!has_files);
  CHECK(printed + observer.warnings == "");
}

TEST_CASE("each analysis of a line gives what least squares does") {
  LineModel model;
  WarningKeeper observer;
  Problem problem(model, {}, observer);
  const Estimate estimate = fit(problem);
  // The penalty of the slope's bounds moves it by about 1e-9.
  CHECK(estimate.parameters[0].value == near(LineModel::best_intercept, 1e-5));
  CHECK(estimate.parameters[1].value == near(LineModel::best_slope, 1e-5));
  CHECK(estimate.phases[0].fit.point.x.size() == 1);

  const Uncertainty uncertainty = standard_errors(problem, estimate);
  const double error = std::sqrt(LineModel::at_three_variance);
  CHECK(uncertainty.labels == std::vector<std::string>{"intercept", "slope", "at_three"});
  CHECK(uncertainty.derived[0].error == near(error, 1e-5));
  CHECK(model.at_three.sd == uncertainty.derived[0].error);
  uncertainty.correlations.for_each_row(3, [&](Eigen::Index i, std::span<const double> row) {
    if (i == 2) CHECK(row[1] == near(3 * std::sqrt(LineModel::slope_variance) / error, 1e-5));
  });

  const double centre = LineModel::best_intercept + 3 * LineModel::best_slope;
  const Profile profile = profile_likelihood(problem, estimate, model.at_three).value();
  CHECK(profile.curve.likelihood_ratio(0.95).high == near(centre + 1.959964 * error, 1e-5));

  const SampleSummary summary = summarise(sample(problem, estimate, uncertainty, short_chains()));
  const DrawSummary& drawn = summary.summaries.back();
  CHECK(summary.complaints.empty());
  CHECK(std::fabs(drawn.mean - centre) < 4 * error / std::sqrt(drawn.bulk_size));
  // For a normal posterior the energy has variance n, and a step of it has mean square n.
  CHECK(summary.chains[0].fraction_of_missing_information == near(1, 0.25));
  CHECK(value(model.slope) == near(LineModel::best_slope, 1e-5));
  CHECK(check_derivatives(problem).has_passed());
}

TEST_CASE("an element that the model sets to a constant has no error, and centring past a bound draws no warning") {
  struct Model : LineModel {
    Model() {
      effort.declare("effort", {1, 2, 0.0, 5.0});
      deviations.declare("deviations", {1, 3, -1.0, 1.0});
    }
    void userfunction() override {
      LineModel::userfunction();
      effort(2) = 0.0;
      f += 0.5 * square(effort(1) - 2.0) + 200.0 * square(deviations(1) - 4.0) + norm2(deviations);
    }
    param_init_bounded_vector effort;
    param_init_bounded_dev_vector deviations;
  } model;
  WarningKeeper observer;
  Problem problem(model, {}, observer);
  const Estimate estimate = fit(problem);
  REQUIRE(value(model.deviations(1)) > 1);
  CHECK(!contains(observer.warnings, "outside its bounds"));
  const Uncertainty uncertainty = standard_errors(problem, estimate);
  CHECK(uncertainty.parameters[2].error == near(1, 1e-5));
  CHECK(uncertainty.parameters[3].error == 0);
}

TEST_CASE("retracing a fit reaches its state with one evaluation a phase") {
  LineModel model;
  WarningKeeper observer;
  Problem problem(model, {}, observer);
  const Estimate fitted = fit(problem);
  model.evaluations = 0;
  const Estimate retraced = retrace(problem, {}, fitted.phases);
  CHECK(model.evaluations == 2);
  CHECK(retraced.objective() == fitted.objective());
  CHECK(model.reported_phases == std::vector{1, 2, 1, 2});
}

TEST_CASE("a chain under replay has the draws of one without, however the model branches") {
  using Branch = BranchingModel::Branch;
  for (const Branch branch : {Branch::on_variable, Branch::on_value, Branch::on_two_together, Branch::on_raw_cell}) {
    for (int seed = 1; seed <= 10; ++seed) {
      CAPTURE(branch);
      CAPTURE(seed);
      WarningKeeper observer;
      const auto walk = [&](ReplayMode replay) {
        BranchingModel model(branch);
        return walk_of(model, replay, seed, observer);
      };
      CHECK(are_same_draws(walk(ReplayMode::always), walk(ReplayMode::never)));
      // Only a model that goes behind the library's back can mislead a replay, and its draws are then made again.
      CHECK(contains(observer.warnings, "makes iterations 1 to") == (branch == Branch::on_raw_cell));
    }
  }
}
