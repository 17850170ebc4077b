// log(Gamma(x)), for x > 0.
jet log_gamma(jet x) {
  const real z = jet_value(x);
  jet f = jet_add(jet_mul(x, jet_shift(jet_log(stepped(x)), -1.0)), gamma_remainder(x));
  f.c[0] = choose((z == 1.0) | (z == 2.0), 0.0, f.c[0]);
  return jet_require(z > 0.0, f);
}
