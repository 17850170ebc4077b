// Log density of Student's t at x, with df > 0 degrees of freedom.
jet log_student_t(jet x, jet df) {
  const jet half_df = jet_scale(df, 0.5);
  const jet power = jet_shift(half_df, 0.5);
  const jet half_x2 = jet_scale(jet_square(x), 0.5);
  const jet log_base = log_stepped_ratio(half_df, power, jet_add(half_df, half_x2), jet_shift(jet_neg(half_x2), 0.5));
  const jet of_step = jet_scale(jet_log(jet_div(stepped(half_df), half_df)), 0.5);
  const jet remainders = jet_add(jet_sub(gamma_remainder(power), gamma_remainder(half_df)), of_step);
  return jet_require(jet_value(df) > 0.0,
                     jet_shift(jet_add(jet_mul(power, log_base), remainders), -0.5 - LOG_ROOT_TWO_PI));
}
