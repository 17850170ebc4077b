// Log density of 0 < x < 1 with shapes a > 0 and b > 0; the mean is a / (a + b).
jet log_beta_distribution(jet x, jet a, jet b) {
  const jet rest = jet_shift(jet_neg(x), 1.0);
  const jet total = jet_add(a, b);
  const jet gap = jet_sub(jet_mul(x, b), jet_mul(rest, a));
  const jet deviance = jet_add(jet_mul(a, log_ratio(jet_mul(x, total), a, gap)),
                               jet_mul(b, log_ratio(jet_mul(rest, total), b, jet_neg(gap))));
  const jet remainders = jet_sub(gamma_remainder(total), jet_add(gamma_remainder(a), gamma_remainder(b)));
  return jet_require((jet_value(x) > 0.0) & (jet_value(x) < 1.0) & (jet_value(a) > 0.0) & (jet_value(b) > 0.0),
                     jet_add(jet_sub(deviance, jet_log(jet_mul(x, rest))), remainders));
}
