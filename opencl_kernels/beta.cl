// What one side adds to a beta log density, where gap = share * total - shape.
jet beta_side(jet share, jet shape, jet total, jet gap) {
  const jet steps = jet_shift(jet_scale(share, step_for(total)), -step_for(shape));
  return jet_mul(shape, log_ratio(jet_mul(share, stepped(total)), stepped(shape), jet_add(gap, steps)));
}

// Log density of 0 < x < 1 with shapes a > 0 and b > 0; the mean is a / (a + b).
jet log_beta_distribution(jet x, jet a, jet b) {
  const jet rest = jet_shift(jet_neg(x), 1.0);
  const jet total = jet_add(a, b);
  const jet gap = jet_sub(jet_mul(x, b), jet_mul(rest, a));
  const jet deviance = jet_add(beta_side(x, a, total, gap), beta_side(rest, b, total, jet_neg(gap)));
  const jet remainders = jet_sub(gamma_remainder(total), jet_add(gamma_remainder(a), gamma_remainder(b)));
  return jet_require((jet_value(x) > 0.0) & (jet_value(x) < 1.0) & (jet_value(a) > 0.0) & (jet_value(b) > 0.0),
                     jet_add(jet_sub(deviance, jet_log(jet_mul(x, rest))), remainders));
}
