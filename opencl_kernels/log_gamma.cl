// log(Gamma(x)), for x > 0.
jet log_gamma(jet x) {
  const real z = jet_value(x);
  const real log_z = log(z);
  const jet leading = jet_compose(x, z * (log_z - 1.0), log_z, 1.0 / z, -1.0 / (z * z));
  jet f = jet_add(leading, gamma_remainder(x));
  f.c[0] = choose((z == 1.0) | (z == 2.0), 0.0, f.c[0]);
  return jet_require(z > 0.0, f);
}
