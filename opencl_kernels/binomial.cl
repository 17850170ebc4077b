// What one outcome, seen `count` times with chance `chance`, adds to a binomial log mass.
jet binomial_outcome(jet count, jet trials, jet chance) {
  const jet expected = jet_mul(factorial_base(trials), chance);
  const jet seen = factorial_base(count);
  return jet_sub(count_log_ratio(count, expected, seen, jet_sub(expected, seen)), factorial_remainder(count));
}

// Log mass of y successes in n trials, 0 <= y <= n, each with chance 0 <= p <= 1.
jet log_binomial(jet y, jet n, jet p) {
  const jet failures = jet_sub(n, y);
  const jet outcomes = jet_add(binomial_outcome(y, n, p), binomial_outcome(failures, n, jet_shift(jet_neg(p), 1.0)));
  return jet_require(
      (jet_value(y) >= 0.0) & (jet_value(failures) >= 0.0) & (jet_value(p) >= 0.0) & (jet_value(p) <= 1.0),
      jet_add(outcomes, factorial_remainder(n)));
}
