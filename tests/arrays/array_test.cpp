#include "fvar.hpp"
#include "tests/support/helpers.hpp"

TEST_CASE("a bad index or shape names the index and the ranges") {
  const dmatrix m(1, 3, 0, 4);
  const dvar_vector v(1, 5);
  CHECK_REFUSED(m(4, 0), "index 4 is outside the range 1..3");
  CHECK_REFUSED(m(1, 5), "index 5 is outside the range 0..4");
  CHECK_REFUSED(v(INT_MIN), "index -2147483648 is outside the range 1..5");
  CHECK_REFUSED(v(2, 6), "the part 2..6 is outside the range 1..5");
  CHECK_REFUSED(dvector()(1), "never allocated");
  CHECK_REFUSED(v + m(1), "addition needs equal index ranges, but they are 1..5 and 0..4");
  CHECK_REFUSED(m(1) = value(v), "assignment needs equal index ranges");
  CHECK_REFUSED(m * v, "0..4 and 1..5");
  CHECK_REFUSED(inv(m), "needs a square matrix");
  CHECK_REFUSED(trans(dmatrix(1, 2, 1, ivector("{1,2}"))), "ragged");
  CHECK_REFUSED(dvector(1, 3e9), "cannot be an array's bound");
}

TEST_CASE("an error names the template's running line") {
  const admb::LineScope restore;
  admb::template_name = "cod.tpl";
  admb::template_line = admb::Line(12);
  CHECK_REFUSED(dvector(1, 2)(3), "cod.tpl:12: error: index 3");
}

TEST_CASE("a ragged array of seven levels takes its bounds from arrays") {
  const imatrix widths(1, 2, 1, 2);
  widths.fill("{1,2}{3,0}");
  const dvar7_array a(1, 2, 1, 2, 1, widths, 0, 0, 1, ivector("{2,1}"), 5, 5, -1, 1);
  CHECK(size_count(a) == (1 + 2) * 2 * 3 + 3 * 1 * 3);
  a(2, 1, 3, 0, 1, 5, -1) = 4;
  CHECK(value(sum(exp(a))) == near(26 + std::exp(4)));
  CHECK(!allocated(a(2, 2)));
}

TEST_CASE("new arrays are zero, even in memory that was used before") {
  dvar_matrix(1, 3, 1, 7) = 5.0;
  dvector(1, 100000) = 5.0;
  CHECK(norm2(value(dvar_matrix(1, 3, 1, 7))) == 0);
  CHECK(norm2(dvector(1, 100000)) == 0);
}

TEST_CASE("a row outlives its matrix, and a handle on a temporary keeps its value") {
  dvector kept;
  {
    const dmatrix m(1, 2, 1, 3);
    m.fill_seqadd(1, 1);
    kept.shallow_copy(m(2));
  }
  dmatrix(1, 2, 1, 3) = -1.0;
  CHECK(sum(kept) == 15);
  const prevariable product = dvariable(2) * 3.0;
  CHECK(value(product + dvariable(7) * 5.0) == 41);
}

TEST_CASE("integers stay integers in sums and differences only") {
  const ivector n("{1,2}");
  static_assert(std::is_same_v<decltype(n + 1), ivector> && std::is_same_v<decltype(n - n), ivector>);
  CHECK((n + 0.5)(1) == 1.5);
  CHECK((n / 2.0)(1) == 0.5);
  CHECK(max(2.5, 1.0) == 2.5);
  CHECK(min(0.7, 9e9) == 0.7);
}

TEST_CASE("a string ends where sprintf ended it") {
  const adstring digits("    ");
  std::snprintf(digits, 5, "%d", 7);
  CHECK(("(" + digits + ")").text() == "(7)");
  CHECK(length(digits) == 1);
}

TEST_CASE("0 converts to a variable, and to an empty vector") {
  const auto nothing = []() -> dvar_vector { return 0; };  // NOLINT(modernize-use-nullptr)
  CHECK(!allocated(nothing()));
  CHECK(value(dvariable(0)) == 0);
}

TEST_CASE("arrays go through a binary file unchanged") {
  const TemporaryFile file("");
  const dvector numbers = "{0.1,-2e300}";
  {
    uostream out(file.path());
    out << 7 << numbers << ivector("{3,4}");
  }
  CHECK(std::filesystem::file_size(file.path()) == 4 + 16 + 8);
  uistream in(file.path());
  int first = 0;
  const dvar_vector second(1, 2);
  const ivector third(1, 2);
  in >> first >> second >> third;
  CHECK(first + sum(third) == 14);
  CHECK(norm2(value(second) - numbers) == 0);
}

TEST_CASE("an update between overlapping parts goes element by element") {
  constexpr int n = 200000;  // Long enough to be shared among threads.
  dvector numbers(1, n);
  numbers = 1;
  numbers(2, n) += ++numbers(1, n - 1);
  CHECK(sum(numbers) == 0.5 * n * (n + 1.0));
  numbers(1, n - 1) -= --numbers(2, n);
  CHECK(sum(numbers) == 1);

  const dvar_vector factorials = "{1,2,3,4,5}";
  factorials(2, 5) *= ++factorials(1, 4);
  CHECK(value(factorials(5)) == 120);
  const ivector counts("{1,1,1}");
  counts(2, 3) += ++counts(1, 2);
  CHECK(counts(3) == 3);

  dmatrix tall(1, 1000, 1, 3);
  tall = 1;
  tall.sub(2, 1000) += ++tall.sub(1, 999);
  CHECK(tall(1000, 3) == 1000);
}

TEST_CASE("ranges that ADMB tolerates are taken as it takes them") {
  const dmatrix two("{1,2}{3,4}");
  const dmatrix three("{1,1}{2,2}{3,3}");
  CHECK(norm(two - three - dmatrix("{0,1}{1,2}")) == 0);
  CHECK_REFUSED(three - two, "1..3 and 1..2");
  CHECK_REFUSED(two += three, "1..2 and 1..3");
  CHECK(norm(solve(two, dvector("{3,7,9}")) - 1.0) < 1e-14);
  CHECK(eigenvalues(identity_matrix(0, 2)).indexmin() == 1);
  dmatrix shifted("{4,0}{0,9}");
  shifted.colshift(0);
  CHECK(ln_det_choleski(shifted) == near(std::log(36)));
}

TEST_CASE("to_upper, and posfun with a floor for each element, change their argument as in ADMB") {
  const adstring name = "Cod";
  to_upper(name);
  CHECK(name.text() == "COD");
  const dvar_vector x = "{0,2}";
  posfun(x, dvector("{1,1}"), dvariable());
  CHECK(value(x(1)) == 0.5);
}
