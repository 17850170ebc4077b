// Log density of x > 0 whose logarithm is normal with mean mu and standard deviation sd > 0.
jet log_lognormal(jet x, jet mu, jet sd) {
  const jet log_x = jet_log(x);
  return jet_require(jet_value(x) > 0.0, jet_sub(log_normal(log_x, mu, sd), log_x));
}
