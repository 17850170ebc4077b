// Two ways to write a kernel. `admb floods` finds this file by itself, and `admb-check --kernels gumbel.cl` checks it.

// On jets, which carry their derivatives along: the Gumbel log density. A `real` argument is data.
jet log_gumbel(real x, jet location, jet scale) {
  const jet z = jet_div(jet_shift(jet_neg(location), x), scale);
  return jet_neg(jet_add(jet_log(scale), jet_add(z, jet_exp(jet_neg(z)))));
}

// With derivatives written by hand: log(1 + e^x), which keeps the scale positive.
jet softplus(jet argument) {
  const real x = jet_value(argument);
  const real slope = 1.0 / (1.0 + exp(-x));
  const real bend = slope * (1.0 - slope);
  return jet_compose(argument, fmax(x, 0.0) + log1p(exp(-fabs(x))), slope, bend, bend * (1.0 - 2.0 * slope));
}
