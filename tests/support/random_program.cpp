#include "tests/support/random_program.hpp"

dvector RandomProgram::numbers() {
  dvector data(1, length_);
  data.generate([&] { return number(); });
  return data;
}

dvariable RandomProgram::scalar_statement() {
  const dvariable a = scalar();
  const dvariable b = scalar();
  const double c = number();
  switch (pick(12)) {
    case 0:
      return sin(a * b);
    case 1:
      return a / (c + square(b));
    case 2:
      return log(c + mfexp(a)) - cos(b);
    case 3:
      return pow(c + square(a), tanh(b)) / 3.0;
    case 4:
      return atan2(a, c + fabs(b)) + 0.0 * a + 1.0 * sfabs(tanh(b));
    case 5:
      return cumd_norm(a) + sqrt(c + square(a)) - c;
    case 6:
      return tanh(gammln(c + square(a)) + log_density_poisson(pick(4), c + square(b)));
    case 7: {
      dvariable penalty;
      const dvariable positive = posfun(a, 0.1, penalty);
      return positive + penalty;
    }
    case 8: {
      dvariable chain = a;
      for (int i = 0; i < 40; ++i) chain = -0.9 * chain + (i % 3 == 0 ? b : dvariable(c));
      return tanh(chain);
    }
    case 9: {
      dvar_matrix m(1, 2, 1, 2);
      m(1, 1) = 2.0 + square(a);
      m(2, 2) = 2.0 + c;
      m(1, 2) = m(2, 1) = sin(b);
      return ln_det(m) * sum(inv(m) * choleski_decomp(m)) / 3.0;
    }
    case 10:
      return sin(a * b) - sin(a * b) * c;  // The same expression twice.
    default:
      return max(vector()) - mean(vector());
  }
}

dvar_vector RandomProgram::vector_statement(const dvar_vector& x) {
  const dvar_vector u = vector();
  const dvar_vector v = vector();
  const dvariable a = scalar();
  const dvector data = numbers();
  dvar_vector result(1, length_);
  switch (pick(9)) {
    case 0:
      return sin(elem_prod(u, v) + a);
    case 1:
      return elem_div(data * a, 1.0 + mfexp(u));
    case 2: {
      dmatrix design(1, length_, 1, inputs);
      design.generate([&] { return number() - 0.8; });
      design.colfill(1, 0.0 * data + 1.0);
      return design * x;
    }
    case 3:  // A loop, with a gather.
      for (int i = 1; i <= length_; ++i) result(i) = tanh(u(i) * data(i) + x(1 + pick(inputs)));
      return result;
    case 4:  // A recursion.
      result(1) = a;
      for (int i = 2; i <= length_; ++i) result(i) = 0.5 * sin(result(i - 1)) + u(i);
      return result;
    case 5:  // Aliasing: this writes through a view, over its own operand, into a vector that others share.
      if (length_ > 2) u(2, length_) += tanh(u(1, length_ - 1).shift(2));
      return u;
    case 6:
      result = v;
      result(1 + pick(length_)) = number();  // A constant among variables.
      return cos(result);
    case 7:
      return tanh(log_normal_density(data, u, 1.0 + square(a)));
    default:
      return tanh(outer_prod(u, x) * x);
  }
}

dvariable RandomProgram::reduction(const dvar_vector& x) {
  const dvar_vector u = vector();
  const dvar_vector v = vector();
  const dvariable a = scalar();
  dvector counts(1, length_);
  counts.generate([&] { return pick(5); });
  dvariable total;
  switch (pick(7)) {
    case 0:
      return norm2(u - numbers());
    case 1:
      return u * v + counts * u;
    case 2:
      return dnbinom(counts, exp(tanh(u)), 0.5 + square(a));
    case 3:
      for (int i = 1; i <= length_; ++i) total -= log_negbinomial_density(counts(i), exp(tanh(u(i))), 1.5 + square(a));
      return total;
    case 4:
      for (int i = 1; i <= length_; ++i) {
        dvector row(1, inputs);
        row.generate([&] { return number() - 0.8; });
        const dvariable rate = exp(row * x + 0.1 * x(1 + pick(inputs)) * a);
        total -= counts(i) * log(rate) - rate;
        if (habits_.compares && rate > 6.0) total += square(rate - 6.0);
      }
      return total;
    case 5:
      return length_ * log(1.0 + sum(square(u - mean(u))));
    default:
      return -sum(log_density_poisson(counts, 0.1 + square(u)));
  }
}

dvariable RandomProgram::habit() {
  const dvariable a = scalar();
  const dvariable b = scalar();
  const int kind = pick(6);
  if (habits_.compares && kind == 0) return a < b ? sin(a) : cos(b);
  if (habits_.compares && kind == 1) return a >= 0.3 || b == a ? dvariable(a) : a * 1.0;  // Both ways are the same.
  if (habits_.compares && kind == 2) return sort(vector())(1);
  if (habits_.takes_values && kind < 5) return a * std::sin(value(b));
  return a;
}

dvariable RandomProgram::operator()(const dvar_vector& x) {
  random_.seed(seed_);
  length_ = std::array{1, 3, 9, 21, 70}[pick(5)];
  scalars_.clear();
  for (int i = 1; i <= inputs; ++i) scalars_.emplace_back(x(i));
  vectors_.clear();
  vectors_.push_back(numbers() * x(1));
  dvariable total = norm2(x - 0.3);
  for (int statement = 0; statement < 14; ++statement) {
    const int kind = pick(4);
    if (kind == 0) scalars_.push_back(scalar_statement());
    if (kind == 1) vectors_.push_back(vector_statement(x));
    if (kind == 2) scalars_.push_back(habit());
    if (kind == 3) total += reduction(x) / (4.0 * length_);
  }
  total += 0.1 * sin(scalars_.back()) + 0.1 * sin(scalar());
  if (habits_.keeps_leftovers) total += 1e-3 * leftover_ * x(2);
  leftover_ = sin(x(3) + x(1));
  if (habits_.branches_on_values && value(x(1)) > 0.1) total += square(x(1) - 0.1);
  if (++calls >= habits_.changes_at_call && habits_.changes_at_call > 0) total += square(x(2) - 1.0);
  return total;
}
