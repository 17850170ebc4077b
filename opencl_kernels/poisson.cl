// Log mass of a count y >= 0 with mean mu >= 0.
jet log_poisson(jet y, jet mu) {
  const jet residual = jet_sub(y, mu);
  const jet in_count = count_log_ratio(y, mu, factorial_base(y), jet_sub(mu, factorial_base(y)));
  return jet_require((jet_value(y) >= 0.0) & (jet_value(mu) >= 0.0),
                     jet_sub(jet_add(in_count, residual), factorial_remainder(y)));
}
