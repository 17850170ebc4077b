// Log density of x with mean mu and standard deviation sd > 0.
jet log_normal(jet x, jet mu, jet sd) {
  const jet half_square = jet_scale(jet_square(jet_div(jet_sub(x, mu), sd)), 0.5);
  return jet_require(jet_value(sd) > 0.0, jet_shift(jet_neg(jet_add(half_square, jet_log(sd))), -LOG_ROOT_TWO_PI));
}
