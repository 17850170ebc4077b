// Log density of Student's t at x, with df > 0 degrees of freedom.
jet log_student_t(jet x, jet df) {
  const jet half_df = jet_scale(df, 0.5);
  const jet power = jet_shift(half_df, 0.5);
  const jet x2 = jet_square(x);
  const jet log_base = log_ratio(jet_shift(df, 1.0), jet_add(df, x2), jet_shift(jet_neg(x2), 1.0));
  const jet remainders = jet_sub(gamma_remainder(power), gamma_remainder(half_df));
  return jet_require(jet_value(df) > 0.0,
                     jet_shift(jet_add(jet_mul(power, log_base), remainders), -0.5 - LOG_ROOT_TWO_PI));
}
