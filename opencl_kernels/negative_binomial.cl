// The terms of the log mass below that hold the mean.
jet negative_binomial_in_mean(jet y, jet mu, jet k) {
  const jet grown = jet_add(k, y);
  const jet expected = jet_add(k, mu);
  const jet residual = jet_sub(y, mu);
  const jet in_size = jet_mul(k, log_stepped_ratio(k, grown, expected, residual));
  const jet gap =
      jet_sub(jet_scale(mu, step_for(grown)), jet_add(jet_mul(k, residual), jet_scale(expected, factorial_step(y))));
  const jet in_count = count_log_ratio(y, jet_mul(mu, stepped(grown)), jet_mul(factorial_base(y), expected), gap);
  return jet_require((jet_value(y) >= 0.0) & (jet_value(mu) >= 0.0) & (jet_value(k) > 0.0), jet_add(in_size, in_count));
}

jet rising_remainder(jet y, jet k) { return jet_sub(gamma_remainder(jet_add(k, y)), gamma_remainder(k)); }

// The others.
jet negative_binomial_in_size(jet y, jet k) { return jet_add(rising_remainder(y, k), count_alone(y)); }

// Log mass of a count y >= 0 with mean mu >= 0 and size k > 0; the variance is mu + mu^2 / k.
jet log_negative_binomial(jet y, jet mu, jet k) {
  return jet_add(negative_binomial_in_mean(y, mu, k), negative_binomial_in_size(y, k));
}

// An excess below 1e-12 counts as 1e-12, which keeps the derivative in tau finite in the Poisson limit.
jet negative_binomial_tau_in_mean(jet y, jet mu, jet tau) {
  jet excess = jet_shift(tau, -1.0);
  excess.c[0] = choose(excess.c[0] < 1e-12, 1e-12, excess.c[0]);
  // The size vanishes with the mean. But the log mass of a zero, -mu log(tau) / (tau - 1), is mu times that at mean 1.
  const condition vanishes = (jet_value(y) == 0.0) & (jet_value(mu) <= VANISHING_MEAN);
  const jet mean = jet_choose(vanishes, jet_constant(1.0), mu);
  const jet k = jet_div(mean, excess);
  const jet at_mean = jet_add(negative_binomial_in_mean(y, mean, k), rising_remainder(y, k));
  jet f = jet_choose(vanishes, jet_mul(mu, at_mean), at_mean);
  f.c[0] = choose((jet_value(y) > 0.0) & (jet_value(mu) == 0.0), -INFINITY, f.c[0]);
  return jet_require((jet_value(mu) >= 0.0) & (jet_value(tau) >= 1.0), f);
}

// The same log mass with variance tau * mu, for mu >= 0 and tau >= 1.
jet log_negative_binomial_tau(jet y, jet mu, jet tau) {
  return jet_add(negative_binomial_tau_in_mean(y, mu, tau), count_alone(y));
}
