// The references are plain loops over variables, whose derivatives come from scalar operations, and finite differences.
#include "admb/math/rows.hpp"

#include <algorithm>

#include "admb/contrib/statslib.hpp"
#include "admb/device/profile.hpp"
#include "admb/math/densities.hpp"
#include "admb/math/linear_algebra.hpp"
#include "admb/objective/directions.hpp"
#include "admb/objective/hessian.hpp"
#include "admb/simd/threads.hpp"
#include "admb/tape/effects.hpp"
#include "tests/support/derivatives.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/helpers.hpp"
#include "tests/support/programs.hpp"

namespace {

using namespace admb;
using Transform = std::function<dvar_matrix(const dvar_matrix& m, const dvar_matrix& w)>;

constexpr int function_count = 17;

dvar_matrix by_element(int rows, int columns, const std::function<dvariable(int, int)>& element) {
  dvar_matrix result(1, rows, 1, columns);
  for (int i = 1; i <= rows; ++i) {
    for (int j = 1; j <= columns; ++j) result(i, j) = element(i, j);
  }
  return result;
}

/// `which` counts sum, mean, minimum, maximum and median.
dvar_matrix grouped_by_loops(int which, const dvar_matrix& m, const ivector& group) {
  return by_element(max(group), m.colsize(), [&](int g, int j) -> dvariable {
    std::vector<int> rows;
    dvariable total;
    for (int i = 1; i <= m.rowsize(); ++i) {
      if (group(i) == g) rows.push_back(i), total += m(i, j);
    }
    if (which < 2) return which == 0 ? total : total / static_cast<double>(rows.size());
    std::ranges::stable_sort(rows, {}, [&](int i) { return (which == 3 ? -1 : 1) * value(m(i, j)); });
    if (which < 4) return m(rows[0], j);
    return (m(rows[(rows.size() - 1) / 2], j) + m(rows[rows.size() / 2], j)) / 2.0;
  });
}

template <class Matrix>
Matrix grouped(int which, const Matrix& m, const Numbers& groups) {
  return which == 0   ? group_sum(m, groups)
         : which == 1 ? group_mean(m, groups)
         : which == 2 ? group_min(m, groups)
         : which == 3 ? group_max(m, groups)
                      : group_median(m, groups);
}

dvar_matrix lstm_by_loops(const dvar_matrix& m, const dvar_matrix& w) {
  const int width = w.colsize();
  return by_element(m.rowsize(), 2 * width, [&](int i, int column) {
    const int j = (column - 1) % width + 1;
    const auto x = [&](int block) { return m(i, block * width + j); };
    const auto s = [](const dvariable& z) { return 1.0 / (1.0 + exp(-z)); };
    const dvariable c = s(x(1) + w(2, j) * x(4)) * x(4) + s(x(0) + w(1, j) * x(4)) * tanh(x(2));
    return column <= width ? c : s(x(3) + w(3, j) * c) * tanh(c);
  });
}

/// One function with random settings, on a matrix of some shape.
struct RowCase {
  RowCase(int which, int rows, int columns, std::mt19937& random) : rows(rows), columns(columns) {
    const auto draw = [&](int low, int high) { return low + static_cast<int>(random() % (high - low + 1)); };
    const auto list = [&](int size, int low, int high) {
      ivector drawn(1, size);
      drawn.generate([&] { return draw(low, high); });
      return drawn;
    };
    using M = const dvar_matrix&;
    if (which < 10) {
      const int block = draw(1, rows + 1);
      const int groups = draw(1, std::min(rows, 4));
      const ivector group = list(rows, 1, which == 5 ? groups + 2 : groups);  // A sum may have empty groups.
      for (int g = 1, shift = draw(0, rows); which > 5 && g <= groups; ++g) group(1 + (g + shift) % rows) = g;
      for (int i = 1; which < 5 && i <= rows; ++i) group(i) = (i - 1) / block + 1;
      library = [=](M m, M) { return which < 5 ? grouped(which, m, block) : grouped(which - 5, m, group); };
      loops = [=](M m, M) { return grouped_by_loops(which % 5, m, group); };
    } else if (which == 10) {
      const ivector index = list(draw(1, 2 * rows), 1, rows);
      library = [=](M m, M) { return select_rows(m, index); };
      loops = [=](M m, M) { return by_element(index.size(), columns, [&](int i, int j) { return m(index(i), j); }); };
    } else if (which == 11) {
      const ivector index = list(draw(1, 2 * columns), 1, columns);
      library = [=](M m, M) { return select_columns(m, index); };
      loops = [=](M m, M) { return by_element(rows, index.size(), [&](int i, int j) { return m(i, index(j)); }); };
    } else if (which == 12) {
      const ivector offsets = list(draw(1, 3), -rows, rows);
      library = [=](M m, M) { return splice_rows(m, offsets); };
      loops = [=](M m, M) {
        return by_element(rows, offsets.size() * columns, [&](int i, int j) {
          return m(std::clamp(i + offsets((j - 1) / columns + 1), 1, rows), (j - 1) % columns + 1);
        });
      };
    } else if (which == 13) {
      library = [](M m, M) { return ensure_nonzero(m, 0.5); };
      loops = [=](M m, M) {
        return by_element(rows, columns, [&](int i, int j) {
          return fabs(m(i, j)) >= 0.5 ? dvariable(m(i, j)) : dvariable(m(i, j) < 0.0 ? -0.5 : 0.5);
        });
      };
    } else if (which < 16) {
      library = [=](M m, M) { return normalize_rows(m, 1.5, which == 15); };
      loops = [=](M m, M) {
        return by_element(rows, columns + which - 14, [&](int i, int j) {
          const dvariable rms = sqrt(norm2(m(i)) / columns);
          return j > columns ? log(rms) : 1.5 * m(i, j) / rms;
        });
      };
    } else {
      this->columns = 5 * (units = columns);
      library = [](M m, M w) { return lstm_cell(m, w); };
      loops = lstm_by_loops;
    }
  }

  [[nodiscard]] int inputs() const { return rows * columns + 3 * units; }

  [[nodiscard]] dvar_matrix at(const Transform& transform, const dvar_vector& x) const {
    const int size = rows * columns;
    return transform(MAT(x(1, size), rows, columns), MAT(x(size + 1, inputs()), 3, units));
  }

  /// Every result has a weight of its own, and a second-order term.
  [[nodiscard]] Function objective(const Transform& transform) const {
    return [=, this](const dvar_vector& x) {
      const dvar_vector result = VEC(at(transform, x));
      const dvector weights(1, result.size());
      weights.generate([k = 0]() mutable { return std::sin(1.7 * ++k); });
      return (weights * result + norm2(result)) / result.size();
    };
  }

  int rows, columns, units = 0;
  Transform library, loops;
};

/// Numbers that single precision holds, none of them 0. With ties there are eight, and otherwise all differ.
Vector point(int n, bool has_ties, std::mt19937& random) {
  Vector x(n);
  for (int i = 0; i < n; ++i) {
    const int level = static_cast<int>(random() % 8);
    x[i] = has_ties ? (level - 4 + std::floor(level / 4.0)) / 2
                    : std::floor(4096.0 * (i + 0.5) / n) / 1024 - 2 + 1.0 / 64 + 0x1p-12;
    std::swap(x[i], x[static_cast<int>(random() % (i + 1))]);
  }
  return x;
}

/// Values and gradients as recorded, and as replayed in a block; and the Hessians of both, unless they would be large.
void check_against_loops(const RowCase& c, const Vector& x, double tolerance) {
  const dvar_vector constants(1, c.inputs());
  constants.generate([&, i = 0]() mutable { return x[i++]; });
  const dmatrix expected = value(c.at(c.loops, constants));
  const dmatrix got = value(c.at(c.library, constants));
  CHECK(max(fabs(got - expected)) <= 1e-13 * (1 + max(fabs(expected))));  // Constants are never in single precision.

  Objective loops = objective_from(c.objective(c.loops));
  Objective library = objective_from(c.objective(c.library));
  const bool is_small = x.size() < 300;
  const Point reference = loops.evaluate(x);
  const Matrix hessian = is_small ? hessian_of_recording(x.size())->matrix : Matrix();
  const auto check = [&](const Point& found, const Tape& recording) {
    CHECK(found.f == near(reference.f, tolerance, 1));
    CHECK((found.gradient - reference.gradient).norm() <= tolerance * (1 + reference.gradient.norm()));
    if (is_small)
      CHECK((hessian_of_recording(x.size(), recording)->matrix - hessian).norm() <= tolerance * (1 + hessian.norm()));
  };
  check(library.evaluate(x), tape);
  {
    const EffectTracker all_are_effects(0, x.size());
    check(library.evaluate(x), tape);
    CHECK(std::ranges::none_of(tape.entries(), [](const Entry& entry) { return entry.op == Op::large; }));
  }
  Program program = compiled(library, x.reverse(), 2);
  CHECK((program.has_resident_work() || x.size() == 1));
  check(replayed(program, x), program.tape());
}

void check_every_function(unsigned seed, int rows, int columns, double tolerance) {
  std::mt19937 random(seed);
  for (int which = 0; which < function_count; ++which) {
    INFO("seed ", seed, ", function ", which, ", ", rows, " x ", columns, ", on ", dispatch::backend().key());
    const RowCase c(which, rows, columns, random);
    check_against_loops(c, point(c.inputs(), seed % 2 == 0, random), tolerance);
  }
}

void check_random_shapes(unsigned seeds, double tolerance) {
  for (unsigned seed = 1; seed <= seeds; ++seed) {
    std::mt19937 random(seed);
    const int rows = seed % 5 == 1 ? 1 : 2 + static_cast<int>(random() % 9);
    check_every_function(seed, rows, seed % 3 == 1 ? 1 : 2 + static_cast<int>(random() % 5), tolerance);
  }
}

/// Row operations among products, densities, gathers, constants and single variables; x has 12 elements. In some forms
/// the host's scalar work lies between them.
Function mixed_model(int rows, int form) {
  std::mt19937 random(rows);
  const dmatrix design(1, rows, 1, 2);
  const ivector group(1, rows);
  const dvector counts(1, (rows + 2) / 3);
  design.generate([&] { return static_cast<double>(random() % 201) / 100 - 1; });
  group.generate([i = 0]() mutable { return 1 + i++ % 4; });
  counts.generate([&] { return random() % 7; });
  return [=](const dvar_vector& x) {
    const dvar_matrix gates = design * MAT(x(1, 10), 2, 5);
    gates(2, 3) = 0.25;
    dvar_vector h = column(lstm_cell(gates, MAT(x(10, 12), 3, 1)), 2);
    h -= mean(h) * x(11);
    for (int i = 1; form == 1 && i <= rows; ++i) h(i) = h(i) * x(1 + i % 12);
    if (form == 2 && h(1) < 100.0) h *= det(MAT(x(1, 4), 2, 2) + 3.0 * identity_matrix(1, 2));
    const dvar_vector rate = exp(h - select_rows(group_mean(h, group), group));
    static_cast<void>(group_max(log(-rate), 2));  // It is NaN, and nothing uses it.
    return dnbinom(counts, group_sum(rate, 3), exp(x(12))) + rate(2, rows).shift(1) * rate(1, rows - 1) + rate(3);
  };
}

void check_mixed_model(int rows, int form, double tolerance) {
  INFO("rows ", rows, ", form ", form, ", on ", dispatch::backend().key());
  Objective objective = objective_from(mixed_model(rows, form));
  Program program = (dispatch::OnCpu(), compiled(objective, 0.2 * random_direction(12, 1), 8));
  CHECK(check_against_recording(objective, program, 0.5 * random_direction(12, 2), tolerance));
}

/// Random steps on vectors of 12, with scalar work, overwritten elements and unused results among them.
Function random_model(unsigned seed) {
  return [=](const dvar_vector& x) {
    std::mt19937 random(seed);
    const auto draw = [&](std::size_t count) { return static_cast<int>(random() % count); };
    std::vector<dvar_vector> made{x + 0.0, sin(x)};
    const ivector index(1, 12);
    for (int step = 0; step < 14; ++step) {
      const dvar_vector a = made[draw(made.size())];
      const dvar_vector b = made[draw(made.size())];
      index.generate([&] { return 1 + draw(12); });
      const int i = index(1);
      const std::array<std::function<dvar_vector()>, 12> steps{
          [&] { return select_rows(a, index); },
          [&] { return group_sum(a, 3) & group_mean(b, 2) & a(1, 2); },
          [&] { return VEC(splice_rows(group_max(a + 0.3 * x, 2), ivector("{-1,1}"))); },
          [&] { return normalize_rows(a + 3.0, 0.5); },
          [&] { return VEC(lstm_cell(MAT(a & b & a(1, 6), 3, 10), MAT(b(1, 6), 3, 2))); },
          [&] { return elem_prod(tanh(a), b); },
          [&] { return a - sum(b) * a(i) / 12.0; },
          [&] { return a / (1.0 + b * b); },
          [&] { return 0.1 * log_normal_density(0.5, a, exp(b(i))); },
          [&] { return VEC(MAT(a, 4, 3) * inv(MAT(tanh(b(1, 9)), 3, 3) + 4.0 * identity_matrix(1, 3))); },
          [&] { return a(i) = 0.7, a(index(2)) = cos(b(i)), a; },
          [&] { return a(i) < 1e6 ? a(index) : b; }};
      made.push_back(steps.at(draw(steps.size()))());
    }
    return norm2(made.back()) + sum(made[draw(made.size())]) * made[made.size() - 2](3) + x(1);
  };
}

dmatrix matrix_of(int rows, int columns, std::initializer_list<double> values) {
  dmatrix m(1, rows, 1, columns);
  m.generate([at = values.begin()]() mutable { return *at++; });
  return m;
}

}  // namespace

TEST_CASE("row operations agree with plain loops to second order, on every back end, precision and memory") {
  for (const DeviceChoice& choice : every_choice()) {
    const Using use(choice);
    check_random_shapes(choice.full == &cpu_backend() ? 60 : 16, use.tolerance);
    for (const unsigned seed : {1, 2}) check_every_function(seed, 700, 2, use.tolerance);  // Groups are cut in pieces.
    if (choice.full == &cpu_backend()) check_every_function(3, 40, 23, use.tolerance);     // And columns in vectors.
  }
}

TEST_CASE("rows of random effects are normalised at any size") {
  const EffectTracker all_are_effects(0, 6);
  objective_from([](const dvar_vector& x) {
    const dvar_matrix scaled = normalize_rows(MAT(x, 3, 2), 5);
    CHECK(norm(value(scaled) - matrix_of(3, 2, {0, 0, 1, 7, 1, -7})) < 1e-14);
    return sum(scaled);
  }).record(Vector{{0, 0, 1e-200, 7e-200, 1e200, -7e200}});
}

TEST_CASE("row operations agree with finite differences, on every back end and precision") {
  std::mt19937 random(1);
  for (int which = 0; which < function_count; ++which) {
    CAPTURE(which);
    const RowCase c(which, which == 16 ? 2 : 6, 2, random);
    const Vector x = point(c.inputs(), false, random);
    check_derivatives(c.objective(c.library), x);
    Objective objective = objective_from(c.objective(c.library));
    Program program = compiled(objective, x, 2);
    const Vector direction = random_direction(x.size(), which);
    // The difference is good to about 1e-10, from rounding and from truncation alike.
    const double slope = (objective.value(x + 1e-5 * direction) - objective.value(x - 1e-5 * direction)) / 2e-5;
    for (const DeviceChoice& choice : every_choice()) {
      const Using use(choice);
      CHECK(replayed(program, x).gradient.dot(direction) == near(slope, std::max(use.tolerance, 1e-8), 1));
    }
  }
}

TEST_CASE("a block holds the work around its row operations, and only parameters and sums move") {
  for (const DeviceChoice& choice : every_choice()) {
    if (choice.full != &cpu_backend() && choice.full != available_backends().back()) continue;
    const Using use(choice);
    for (const int form : {0, 1, 2}) check_mixed_model(1001, form, use.tolerance);
    Objective objective = objective_from(mixed_model(1001, 0));
    Program program = (dispatch::OnCpu(), compiled(objective, Vector::Constant(12, 0.1), 8));
    static_cast<void>(replayed(program, Vector::Constant(12, 0.2)));
    profile::start();
    static_cast<void>(replayed(program, Vector::Constant(12, 0.3)));
    CHECK((profile::traffic().launches > 0) == (choice.full != &cpu_backend()));
    CHECK(profile::traffic().bytes < 400);
    profile::stop();
  }
}

TEST_CASE("random models with row operations are replayed to second order") {
  int with_blocks = 0;
  for (unsigned seed = 1; seed <= 400; ++seed) {
    CAPTURE(seed);
    Objective objective = objective_from(random_model(seed));
    Program program = compiled(objective, random_direction(12, seed), seed % 3 == 0 ? 13 : 3);
    const Using use({seed <= 4 ? available_backends().back() : &cpu_backend()});
    profile::start();
    CHECK(check_against_recording(objective, program, 0.5 * random_direction(12, seed + 1)));
    with_blocks += contains(profile::table(), "block of row operations") ? 1 : 0;
    profile::stop();
  }
  CHECK(with_blocks > 200);
}

TEST_CASE("a block's wide products go to CLBlast, and long thin ones are cut in parts") {
  for (const int width : {64, 3}) {
    const int rows = width == 3 ? 1200 : 70;
    const Function function = [=](const dvar_vector& x) {
      const dvar_matrix m = MAT(x, rows, width);
      return norm2(group_sum(m * (trans(m) * m), 2));
    };
    Objective objective = objective_from(function);
    const Vector x = random_direction(rows * width, 1) / std::sqrt(rows);
    const Point expected = objective.evaluate(x);
    Program program = compiled(objective, x, 8);
    const Using use({available_backends().back()});
    CHECK(replayed(program, x).gradient.isApprox(expected.gradient, 1e-12));
  }
}

TEST_CASE("a recording's fingerprint follows a row operation's lists and settings") {
  const auto hash_of = [](const char* list, int block, double least) {
    Objective objective = objective_from([=](const dvar_vector& x) {
      return sum(ensure_nonzero(group_max(select_rows(x, ivector(list)), block), least));
    });
    return fingerprint_at(objective, random_direction(3, block)).hash;
  };
  const std::uint64_t hash = hash_of("{1,2,3,1}", 2, 0.1);
  CHECK(hash == hash_of("{1,2,3,1}", 2, 0.1));
  CHECK(hash != hash_of("{1,2,3,2}", 2, 0.1));
  CHECK(hash != hash_of("{1,2,3,1}", 3, 0.1));
  CHECK(hash != hash_of("{1,2,3,1}", 2, 0.2));
}

TEST_CASE("NaN, zero rows and extreme sizes, on every back end") {
  for (Backend* backend : available_backends()) {
    CAPTURE(backend->key());
    const Using use({backend});
    for (const int rows : {3, 300}) {
      const dmatrix m(1, rows, 1, rows + 2);
      for (int j = 1; j <= rows; ++j) m(j, j) = NAN;
      m(1, rows + 1) = -HUGE_VAL;
      for (int which = 0; which < 5; ++which) {
        const dvector result = grouped(which, m, rows)(1);
        CHECK(std::all_of(result.begin(), result.end() - 2, [](double x) { return std::isnan(x); }));
        CHECK(result(rows + 1) == (which < 3 ? -HUGE_VAL : 0));
      }
    }
    const dmatrix floored = ensure_nonzero(matrix_of(1, 5, {NAN, 0, -1e-300, 0.05, -3}), 0.1);
    CHECK(std::isnan(floored(1, 1)));
    CHECK(norm2(floored(1)(2, 5).shift(1) - dvector("{0.1,-0.1,0.1,-3}")) == 0);

    const dmatrix scaled = normalize_rows(matrix_of(4, 2, {0, 0, 1e-200, 7e-200, 1e200, -7e200, 0, NAN}), 5, true);
    CHECK(norm2(scaled(1)(1, 2)) == 0);
    CHECK(scaled(1, 3) == near(std::log(std::numeric_limits<double>::min())));
    CHECK(scaled(2, 2) == near(7));
    CHECK(scaled(3, 2) == near(-7));
    CHECK(scaled(3, 3) == near(std::log(5e200)));
    CHECK(std::isnan(scaled(4, 1)));

    const dvector cell = lstm_cell(dvector("{900,-900,1e-9,900,5}"), dmatrix(1, 3, 1, 1));
    CHECK(cell(1) == near(1e-9));
    CHECK(cell(2) == near(1e-9));
    Objective objective = objective_from([](const dvar_vector& x) {
      return sum(normalize_rows(x(1, 2), 1, true)) + sum(lstm_cell(x(3, 7), dmatrix(1, 3, 1, 1)));
    });
    const Vector x{{0, 0, 900, -900, 900, -900, 1}};
    Program program = compiled(objective, x, 2);
    CHECK(check_against_recording(objective, program, x));
    CHECK(replayed(program, x).gradient.norm() == 0);
  }
}

TEST_CASE("vectors, integers, other index ranges and empty arrays") {
  const dmatrix m = matrix_of(3, 2, {1, 2, 3, 4, 5, 6});
  dmatrix shifted = m + 0;
  shifted.rowshift(2001);
  shifted.colshift(0);
  CHECK(norm2(select_rows(shifted, ivector("{2003,2001}")) - matrix_of(2, 2, {5, 6, 1, 2})) == 0);
  CHECK(norm2(select_columns(shifted, 0) - matrix_of(3, 1, {1, 3, 5})) == 0);
  CHECK(norm2(group_mean(ivector("{1,2,4}"), 2) - dvector("{1.5,4}")) == 0);
  CHECK(norm2(group_sum(dvector("{1,2,4}"), dvector("{3,1,3}")) - dvector("{2,0,5}")) == 0);
  CHECK(norm2(splice_rows(dvector("{1,2,4}"), ivector("{-1,2147483647}")) - matrix_of(3, 2, {1, 4, 1, 4, 2, 4})) == 0);
  CHECK(norm2(select_columns(dvector("{1,2,4}"), ivector("{3,3}")) - dvector("{4,4}")) == 0);
  CHECK(norm(normalize_rows(dvector("{1,7}"), 10) - dvector("{2,14}")) < 1e-14);
  CHECK(group_median(dmatrix(), 3).rowsize() == 0);
  CHECK(group_min(dvector(), ivector()).size() == 0);
  CHECK(select_rows(m, ivector()).rowsize() == 0);
  CHECK(splice_rows(m, ivector()).size_count() == 0);
}

TEST_CASE("a bad argument is an error that names it, on every back end") {
  const dvar_matrix m(1, 3, 1, 2);
  for (Backend* backend : available_backends()) {
    const Using use({backend});
    CHECK_REFUSED(select_rows(m, ivector("{1,4}")), "select_rows: index(2) is 4, but the rows are 1..3");
    CHECK_REFUSED(select_columns(m, ivector("{0}")), "select_columns: index(1) is 0, but the columns are 1..2");
    CHECK_REFUSED(select_rows(m, dvector("{1.5}")), "index(1) is 1.5, but it must be a whole number");
    CHECK_REFUSED(group_sum(m, ivector("{1,0,1}")), "group_sum: group(2) is 0, but groups are numbered from 1");
    CHECK_REFUSED(group_sum(m, ivector("{1,1}")), "there are 3 rows, but 2 group numbers");
    CHECK_REFUSED(group_mean(m, ivector("{1,3,1}")), "group_mean: group 2 of 1..3 has no rows");
    CHECK_REFUSED(group_max(m, ivector("{1,2,2000000000}")), "group_max: group 3 of 1..2000000000 has no rows");
    CHECK_REFUSED(group_sum(m, ivector("{1,2,2000000000}")), "past the limit");
    CHECK_REFUSED(group_min(m, 0), "group_min: the size of a block is 0");
    CHECK_REFUSED(group_median(dmatrix(1, 2, 1, ivector("{1,2}")), 1), "group_median needs a matrix whose rows");
    CHECK_REFUSED(splice_rows(dvector(1, 50000), ivector(1, 50000)), "past the limit");
    CHECK_REFUSED(ensure_nonzero(m, -1), "ensure_nonzero: the least size is -1");
    CHECK_REFUSED(normalize_rows(m, NAN), "normalize_rows: the root mean square is nan");
    CHECK_REFUSED(lstm_cell(m, dmatrix(1, 2, 1, 1)), "lstm_cell: w has 2 rows");
    CHECK_REFUSED(lstm_cell(m, dmatrix(1, 3, 1, 1)), "a row of m has 2 elements, but it needs 5");
  }
}

TEST_CASE("row operations on many rows are the same with any number of threads") {
  const dmatrix m(1, 30011, 1, 5);
  m.fill_randn(random_number_generator(1));
  const auto everything = [&](int threads) {
    set_thread_count(threads);
    return VEC(group_mean(m, 7)) & VEC(ensure_nonzero(m, 0.5)) & VEC(lstm_cell(m, matrix_of(3, 1, {1, 2, 3})));
  };
  CHECK(norm2(everything(1) - everything(3)) == 0);
  set_thread_count(0);
}

TEST_CASE("a function of a tall matrix is one entry, unless its rows differ") {
  Objective objective = objective_from([](const dvar_vector& x) { return sum(exp(MAT(x, 300, 2)) + 1.0); });
  const Vector x = random_direction(600, 1);
  CHECK(objective.evaluate(x).gradient.isApprox(x.array().exp().matrix(), 1e-14));
  CHECK(tape.entries().size() == 3);
  const ivector widths(1, 300);
  widths.fill_seqadd(1, 1);
  CHECK(sum(dmatrix(1, 300, 1, widths) + 1.0) == 300 * 301 / 2.0);
  CHECK_REFUSED(dmatrix(1, 300, 1, 2) + dmatrix(1, 300, 0, 1), "equal index ranges");
}

TEST_CASE("row operations and a block, for Oclgrind to watch" * doctest::test_suite("oclgrind")) {
  for (const DeviceChoice& choice : every_choice()) {
    if (choice.full == &cpu_backend()) continue;
    const Using use(choice);
    check_every_function(choice.single != nullptr ? 1 : 2, 7, 2, use.tolerance);
  }
  const Using use({available_backends().back()});
  check_mixed_model(300, 0, use.tolerance);
}
