#include <doctest/doctest.h>

#include <cmath>
#include <iomanip>
#include <random>
#include <sstream>
#include <vector>

#include "admb/base/side_effects.hpp"

TEST_CASE("a model's streams write numbers just as the standard library's own do") {
  admb::note_output();  // Links the code that gives every stream its way of writing numbers.
  std::vector<double> numbers{0.0,      -0.0, 0.5,   1.5,        2.5,      0.125,      1e5,  999999.5,
                              999999.4, 1e6,  1e-4,  9.99999e-5, 1e-5,     0.99999995, 1e15, 1e16,
                              1e17,     9e39, 1e300, 5e-324,     HUGE_VAL, -HUGE_VAL,  NAN};
  std::mt19937_64 random(1);
  for (int i = 0; i < 300; ++i) {
    const double digits = static_cast<double>(random() >> (11 + random() % 50));
    numbers.push_back((i % 2 == 0 ? digits : -digits) * std::pow(10.0, static_cast<double>(random() % 50) - 35));
  }
  using std::ios;
  for (const ios::fmtflags flags : {ios::dec, ios::fixed, ios::scientific, ios::fixed | ios::scientific, ios::showpoint,
                                    ios::showpos, ios::left, ios::internal, ios::uppercase | ios::scientific}) {
    for (const int precision : {0, 1, 2, 3, 6, 10, 15, 17, 25}) {
      std::ostringstream ours;
      std::ostringstream standard;
      standard.imbue(std::locale::classic());
      for (std::ostringstream* out : {&ours, &standard}) {
        out->flags(flags);
        *out << std::setprecision(precision) << std::setfill('*');
        for (const double number : numbers) *out << std::setw(12) << number << ' ' << number << '\n';
      }
      CAPTURE(precision);
      CHECK(ours.str() == standard.str());
    }
  }
}

TEST_CASE("a stream keeps the punctuation that a model gives it") {
  struct Comma : std::numpunct<char> {
    [[nodiscard]] char do_decimal_point() const override { return ','; }
  };
  std::ostringstream out;
  out.imbue(std::locale(out.getloc(), new Comma));
  out << 1.5;
  CHECK(out.str() == "1,5");
}
