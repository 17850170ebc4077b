// One unit of a recurrent cell with peepholes. x holds a, b, g, d, c0, w1, w2 and w3. Like a density, this is also
// compiled as C++, where a `real` that carries a slope turns lstm_reverse into second derivatives.

real logistic_of(real x) {
  const real small = exp(-fabs(x));
  return choose(x < 0.0, small, 1.0) / (1.0 + small);
}

// From exp, which SIMD has, and a series where that would cancel.
real tanh_of(real x) {
  const real small = exp(-2.0 * fabs(x));
  const real size = (1.0 - small) / (1.0 + small);
  const real z = x * x;
  const real series = x + x * z * (-1.0 / 3 + z * (2.0 / 15 + z * (-17.0 / 315 + z * (62.0 / 2835))));
  return choose(z < 0.0016, series, choose(x < 0.0, -size, size));
}

typedef struct {
  real input, forget, candidate, c, output, squashed, h;
} lstm_unit;

lstm_unit lstm_forward(const real* x) {
  lstm_unit unit;
  unit.input = logistic_of(x[0] + x[5] * x[4]);
  unit.forget = logistic_of(x[1] + x[6] * x[4]);
  unit.candidate = tanh_of(x[2]);
  unit.c = unit.forget * x[4] + unit.input * unit.candidate;
  unit.output = logistic_of(x[3] + x[7] * unit.c);
  unit.squashed = tanh_of(unit.c);
  unit.h = unit.output * unit.squashed;
  return unit;
}

// Fills `slopes` with the derivatives of by_c * c + by_h * h in x.
void lstm_reverse(const real* x, lstm_unit unit, real by_c, real by_h, real* slopes) {
  slopes[3] = by_h * unit.h * (1.0 - unit.output);
  const real through_c = by_c + by_h * unit.output * (1.0 - unit.squashed * unit.squashed) + slopes[3] * x[7];
  slopes[0] = through_c * unit.candidate * unit.input * (1.0 - unit.input);
  slopes[1] = through_c * x[4] * unit.forget * (1.0 - unit.forget);
  slopes[2] = through_c * unit.input * (1.0 - unit.candidate * unit.candidate);
  slopes[4] = through_c * unit.forget + slopes[0] * x[5] + slopes[1] * x[6];
  slopes[5] = slopes[0] * x[4];
  slopes[6] = slopes[1] * x[4];
  slopes[7] = slopes[3] * unit.c;
}
