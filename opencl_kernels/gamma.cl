// Log density of x > 0 with shape > 0 and rate > 0; the mean is shape / rate.
jet log_gamma_distribution(jet x, jet shape, jet rate) {
  const jet scaled = jet_mul(x, rate);
  const jet log_share = log_ratio(scaled, stepped(shape), jet_sub(scaled, stepped(shape)));
  const jet deviance = jet_add(jet_mul(shape, log_share), jet_sub(shape, scaled));
  return jet_require((jet_value(x) > 0.0) & (jet_value(shape) > 0.0) & (jet_value(rate) > 0.0),
                     jet_sub(deviance, jet_add(jet_log(x), gamma_remainder(shape))));
}
