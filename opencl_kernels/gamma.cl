// Log density of x > 0 with shape > 0 and rate > 0; the mean is shape / rate.
jet log_gamma_distribution(jet x, jet shape, jet rate) {
  const jet scaled = jet_mul(x, rate);
  const jet gap = jet_sub(scaled, shape);
  const jet deviance = jet_sub(jet_mul(shape, log_ratio(scaled, shape, gap)), gap);
  return jet_require((jet_value(x) > 0.0) & (jet_value(shape) > 0.0) & (jet_value(rate) > 0.0),
                     jet_sub(deviance, jet_add(jet_log(x), gamma_remainder(shape))));
}
