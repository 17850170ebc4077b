// Log density of x > 0 whose reciprocal is gamma with this shape and rate.
jet log_inverse_gamma(jet x, jet shape, jet rate) {
  return jet_sub(log_gamma_distribution(jet_div(jet_constant(1.0), x), shape, rate), jet_scale(jet_log(x), 2.0));
}
