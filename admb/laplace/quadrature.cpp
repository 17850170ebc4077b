#include "admb/laplace/quadrature.hpp"

#include <fmt/format.h>

#include <cfloat>

#include "admb/base/random.hpp"

namespace admb {
namespace {

constexpr double most_points = 100'000;

[[noreturn]] void refuse_branches() {
  throw Error(
      "",
      "this model takes other branches, or reads other values, away from the mode. So -gh and -is need each term "
      "with a random effect in a call of a SEPARABLE_FUNCTION, which has only effects that are linked");
}

}  // namespace

Correction::Correction(ModeFinder& finder, const Quadrature& quadrature, const Vector& x, const Vector& weights)
    : finder_(finder), problem_(finder.problem()), quadrature_(quadrature), x_(x), weights_(weights) {
  Eigen::Index block = 0;
  const double size = problem_.totals(Vector::Ones(finder.mode().size())).maxCoeff(&block);
  if (std::pow(quadrature.nodes.size(), size) > most_points) {
    const auto first = std::ranges::find(problem_.blocks, block) - problem_.blocks.begin();
    throw Error("",
                fmt::format("-gh {0} would take {0}^{1} points, since {2} is linked to {3} other random effects, and "
                            "the limit is 100,000\nhint: take fewer points, or -is",
                            quadrature.nodes.size(), size, finder.model().name(first), size - 1));
  }
  // A model that must be run at each point anyway gives the term of a single block at no further cost.
  records_ = finder.always_checks() && problem_.block_count == 1;
  if (integrate()) return;
  records_ = true;
  integrate();
}

template <class Visit>
bool Correction::for_each_point(const Visit& visit) const {
  const Eigen::Index q = finder_.mode().size();
  const Vector scales = problem_.spread(weights_).cwiseSqrt();
  const auto visit_at = [&](const Vector& z, const Vector& log_weights) {
    return visit(problem_.factor->colour(scales.cwiseProduct(z)), log_weights + problem_.totals(z.cwiseAbs2() / 2));
  };
  Vector z(q);
  const random_number_generator random(quadrature_.seed);
  for (int draw = 0; draw < quadrature_.draws; ++draw) {
    for (double& each : z) each = randn(random);
    const Vector equal =
        Vector::Constant(problem_.block_count, -std::log(quadrature_.draws * (quadrature_.mirrors_draws ? 2.0 : 1.0)));
    if (!visit_at(z, equal) || (quadrature_.mirrors_draws && !visit_at(-z, equal))) return false;
  }

  // The digits of a point's number choose the nodes. A block that has had all its points gets no more weight.
  const auto base = static_cast<std::size_t>(quadrature_.nodes.size());
  const Vector logs = quadrature_.weights.array().log();
  for (std::size_t point = 0; base > 0; ++point) {
    std::vector<std::size_t> digits(problem_.block_count, point);
    Vector log_weights = Vector::Zero(problem_.block_count);
    for (Eigen::Index i = 0; i < q; ++i) {
      const Index block = problem_.blocks[i];
      const auto digit = static_cast<Eigen::Index>(std::exchange(digits[block], digits[block] / base) % base);
      z[i] = quadrature_.nodes[digit];
      log_weights[block] += logs[digit];
    }
    if (std::ranges::find(digits, 0) == digits.end()) break;
    for (Index block = 0; block < problem_.block_count; ++block) log_weights[block] -= digits[block] > 0 ? HUGE_VAL : 0;
    if (!visit_at(z, log_weights)) return false;
  }
  return true;
}

Vector Correction::recorded_terms_at(const Vector& u) {
  const double whole = finder_.record(x_, u).value;
  if (problem_.block_count == 1) return Vector::Constant(1, whole);
  const std::span<const Cell> ends = finder_.call_ends();
  if (ends.size() != problem_.calls.effects.size() || !problem_.calls.keep_to_blocks) refuse_branches();
  Vector terms = Vector::Zero(problem_.block_count);
  for (std::size_t call = 0; call < ends.size(); ++call) {
    if (const Index effect = problem_.calls.effects[call]; effect != Calls::none)
      terms[problem_.blocks[effect]] += ends[call].value - (call > 0 ? ends[call - 1].value : 0);
  }
  if (!outside_calls_) outside_calls_ = whole - terms.sum();
  if (std::fabs(whole - terms.sum() - *outside_calls_) > 1e-9 * (1 + terms.lpNorm<1>())) refuse_branches();
  return terms;
}

std::optional<Vector> Correction::terms_at(const Vector& u) {
  if (records_ && problem_.block_count == 1) return Vector::Constant(1, finder_.value(x_, u));
  if (records_) return recorded_terms_at(u);
  InnerProgram& program = *problem_.program;
  program.set_effects(u);
  const Vector& terms = program.compute(InnerProblem::block_terms);
  if (finder_.always_checks()) return finder_.is_current(x_, u) ? std::optional(terms) : std::nullopt;
  if (!problem_.has_guards) return terms;
  if (problem_.route == Route::derived_graph) {  // Its guards may share nodes with the derivatives.
    program.compute(InnerProblem::gradient);
    program.compute(InnerProblem::hessian);
  }
  return program.compute(InnerProblem::whole)[InnerProblem::guards] == 0 ? std::optional(terms) : std::nullopt;
}

bool Correction::integrate() {
  const std::optional<Vector> at_mode = terms_at(finder_.mode());
  if (!at_mode) return false;
  at_mode_ = *at_mode;
  Eigen::ArrayXd highest = Eigen::ArrayXd::Constant(problem_.block_count, -DBL_MAX);
  Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(problem_.block_count);
  const bool is_whole = for_each_point([&](const Vector& offset, const Vector& log_weights) {
    const std::optional<Vector> terms = terms_at(finder_.mode() + offset);
    if (!terms) return false;
    const Eigen::ArrayXd logs = log_weights - (*terms - at_mode_).cwiseQuotient(weights_);
    const Eigen::ArrayXd higher = highest.max(logs);
    sums = sums * (highest - higher).exp() + (logs - higher).exp();
    highest = higher;
    return true;
  });
  log_means_ = highest + sums.log();
  return is_whole;
}

Vector Correction::slopes_of_terms(const Vector& weights, Vector& in_parameters) {
  if (!records_) {
    problem_.program->seed(InnerProblem::block_terms, weights);
    return problem_.program->effect_slopes(InnerProblem::block_terms);  // It keeps those in the parameters.
  }
  tape.clear_adjoints();
  const auto seed = [](Cell variable, double weight) {
    if (tape.is_live(variable)) tape.adjoints()[tape.position(variable)] += weight;
  };
  const std::span<const Cell> ends = finder_.call_ends();
  if (problem_.block_count == 1) seed(finder_.joint().output(), weights[0]);
  for (std::size_t call = 0; problem_.block_count > 1 && call < ends.size(); ++call) {
    const Index effect = problem_.calls.effects[call];
    if (effect == Calls::none) continue;
    seed(ends[call], weights[problem_.blocks[effect]]);
    if (call > 0) seed(ends[call - 1], -weights[problem_.blocks[effect]]);
  }
  tape.pass_back(tape.entries());
  in_parameters += Vector::Map(tape.adjoints() + 1, x_.size());
  return Vector::Map(tape.adjoints() + 1 + x_.size(), finder_.mode().size());
}

void Correction::add_slopes(Vector& in_parameters, Vector& in_mode) {
  const auto compute = [&](const Vector& u) {
    if (records_) return recorded_terms_at(u);
    problem_.program->set_effects(u);
    return problem_.program->compute(InnerProblem::block_terms);
  };
  for_each_point([&](const Vector& offset, const Vector& log_weights) {
    const Vector logs =
        log_weights - (compute(finder_.mode() + offset) - at_mode_).cwiseQuotient(weights_) - log_means_;
    const Vector slopes = slopes_of_terms(logs.unaryExpr([](double x) { return std::exp(x); }), in_parameters);
    in_mode += slopes;
    problem_.factor->seed_coloured(offset, slopes);
    return true;
  });
  compute(finder_.mode());
  in_mode += slopes_of_terms(-Vector::Ones(problem_.block_count), in_parameters);
}

}  // namespace admb
