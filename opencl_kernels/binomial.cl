// What one outcome, seen `count` times with chance `chance`, adds to a binomial log mass; gap = trials chance - count.
jet binomial_outcome(jet count, jet trials, jet chance, jet gap) {
  const jet steps = jet_shift(jet_scale(chance, factorial_step(trials)), -factorial_step(count));
  return jet_sub(
      count_log_ratio(count, jet_mul(factorial_base(trials), chance), factorial_base(count), jet_add(gap, steps)),
      factorial_remainder(count));
}

// Log mass of y successes in n trials, 0 <= y <= n, each with chance 0 <= p <= 1. The two outcomes share one gap, so
// that its rounding error cancels.
jet log_binomial(jet y, jet n, jet p) {
  const jet failures = jet_sub(n, y);
  const jet gap = jet_sub(jet_mul(n, p), y);
  const jet outcomes =
      jet_add(binomial_outcome(y, n, p, gap), binomial_outcome(failures, n, jet_shift(jet_neg(p), 1.0), jet_neg(gap)));
  return jet_require(
      (jet_value(y) >= 0.0) & (jet_value(failures) >= 0.0) & (jet_value(p) >= 0.0) & (jet_value(p) <= 1.0),
      jet_add(outcomes, factorial_remainder(n)));
}
