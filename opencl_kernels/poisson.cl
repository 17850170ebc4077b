// Log mass of a count y >= 0 with mean mu >= 0.
jet log_poisson(jet y, jet mu) {
  const jet residual = jet_sub(y, mu);
  const jet in_count = count_log_ratio(y, mu, jet_shift(y, 1.0), jet_shift(jet_neg(residual), -1.0));
  return jet_require((jet_value(y) >= 0.0) & (jet_value(mu) >= 0.0),
                     jet_sub(jet_add(in_count, residual), factorial_remainder(y)));
}
