// The terms of the log mass below that hold the mean.
jet poisson_in_mean(jet y, jet mu) {
  const jet in_count = count_log_ratio(y, mu, factorial_base(y), jet_sub(mu, factorial_base(y)));
  return jet_require((jet_value(y) >= 0.0) & (jet_value(mu) >= 0.0), jet_add(in_count, jet_sub(y, mu)));
}

// Log mass of a count y >= 0 with mean mu >= 0.
jet log_poisson(jet y, jet mu) { return jet_add(poisson_in_mean(y, mu), count_alone(y)); }
