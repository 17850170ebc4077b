#pragma once

#include <iosfwd>
#include <type_traits>

#include "admb/tape/cell.hpp"

class dvariable;

namespace admb {
/// Where a variable lives that is not its own.
struct Elsewhere {
  Cell* cell;
};
}  // namespace admb

/// A handle on a variable that lives elsewhere, such as an element of a dvar_vector. Copies share the variable, and
/// assignment writes to it. Made from a temporary dvariable, it keeps the value itself.
class prevariable {
 public:
  explicit prevariable(admb::Cell* variable) : cell_(variable) {}
  prevariable(const prevariable& other) : cell_(other.cell_) {}
  prevariable(prevariable&& other) noexcept : cell_(other.cell_) {
    if (cell_ == &other.own_) cell_ = &(own_ = other.own_);
  }
  ~prevariable() = default;

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies a value, and owns nothing.
  prevariable& operator=(const prevariable& other) { return set(other.cell()); }
  prevariable& operator=(double number) { return set({number, 0}); }
  void initialize() { *this = 0.0; }

#define ADMB_COMPOUND(symbol, op)                                                                                 \
  prevariable& operator symbol(const prevariable& x) { return set(admb::apply<admb::Op::op>(cell(), x.cell())); } \
  prevariable& operator symbol(double x) { return set(admb::apply_with_right<admb::Op::op>(cell(), x)); }
  ADMB_COMPOUND(+=, add)
  ADMB_COMPOUND(-=, subtract)
  ADMB_COMPOUND(*=, multiply)
  ADMB_COMPOUND(/=, divide)
#undef ADMB_COMPOUND

  [[nodiscard]] admb::Cell& cell() const { return *cell_; }
  /// The same as value(x), and its address.
  [[nodiscard]] double xval() const { return *xadr(); }
  [[nodiscard]] double* xadr() const;

  // For hand-written adjoint code; see adjoint_code.hpp.
  void save_prevariable_position() const;
  void save_prevariable_value() const;

 protected:
  explicit prevariable(admb::Cell state) : cell_(&own_), own_(state) {}

 private:
  prevariable& set(admb::Cell state) {
    *cell_ = state;
    return *this;
  }

  admb::Cell* cell_;
  admb::Cell own_;
};

/// A differentiable number. Copies are independent.
class dvariable : public prevariable {
 public:
  dvariable() : dvariable(0.0) {}
  dvariable(double number) : prevariable(admb::Cell{number, 0}) {}
  dvariable(const prevariable& other) : prevariable(other.cell()) {}
  dvariable(const dvariable& other) : prevariable(other.cell()) {}
  explicit dvariable(admb::Cell state) : prevariable(state) {}
  ~dvariable() = default;

  dvariable& operator=(const dvariable& other) = default;
  using prevariable::operator=;

 protected:
  explicit dvariable(admb::Elsewhere place) : prevariable(place.cell) {}
};

/// The number that a variable holds. No derivative passes through it.
inline double& value(const prevariable& x) {
  if (x.cell().slot != 0) admb::note_read(x.cell());
  return x.cell().value;
}
inline double value(double x) { return x; }
inline double* address(const prevariable& x) { return &value(x); }
inline double* prevariable::xadr() const { return address(*this); }

std::ostream& operator<<(std::ostream& out, const prevariable& x);

#define ADMB_BINARY_FUNCTION(name, op)                                   \
  inline dvariable name(const prevariable& a, const prevariable& b) {    \
    return dvariable(admb::apply<admb::Op::op>(a.cell(), b.cell()));     \
  }                                                                      \
  inline dvariable name(const prevariable& a, double b) {                \
    return dvariable(admb::apply_with_right<admb::Op::op>(a.cell(), b)); \
  }                                                                      \
  inline dvariable name(double a, const prevariable& b) {                \
    return dvariable(admb::apply_with_left<admb::Op::op>(a, b.cell()));  \
  }
ADMB_BINARY_FUNCTION(operator+, add)
ADMB_BINARY_FUNCTION(operator-, subtract)
ADMB_BINARY_FUNCTION(operator*, multiply)
ADMB_BINARY_FUNCTION(operator/, divide)
ADMB_BINARY_FUNCTION(pow, pow)
ADMB_BINARY_FUNCTION(atan2, atan2)
#undef ADMB_BINARY_FUNCTION

inline dvariable operator-(const prevariable& x) { return dvariable(admb::apply<admb::Op::negate>(x.cell())); }
inline dvariable operator+(const prevariable& x) { return x; }

#define ADMB_COMPARISON_OF(symbol, outcome, A, B, left, right) \
  inline bool operator symbol(A x, B y) {                      \
    const admb::Cell a = left;                                 \
    const admb::Cell b = right;                                \
    return outcome;                                            \
  }
#define ADMB_COMPARISON(symbol, outcome)                                                          \
  ADMB_COMPARISON_OF(symbol, outcome, const prevariable&, const prevariable&, x.cell(), y.cell()) \
  ADMB_COMPARISON_OF(symbol, outcome, const prevariable&, double, x.cell(), (admb::Cell{y, 0}))   \
  ADMB_COMPARISON_OF(symbol, outcome, double, const prevariable&, (admb::Cell{x, 0}), y.cell())
ADMB_COMPARISON(<, admb::is_below(a, b))
ADMB_COMPARISON(<=, admb::is_at_least(b, a))
ADMB_COMPARISON(>, admb::is_below(b, a))
ADMB_COMPARISON(>=, admb::is_at_least(a, b))
ADMB_COMPARISON(==, admb::is_equal(a, b))
ADMB_COMPARISON(!=, !admb::is_equal(a, b))
#undef ADMB_COMPARISON
#undef ADMB_COMPARISON_OF
