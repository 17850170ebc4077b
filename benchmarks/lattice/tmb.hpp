// The model of lattice.tpl for TMB, term for term. lambda holds the eigenvalues of the lattice's Laplacian.
template <class Type>
Type lattice(objective_function<Type>* model) {
  DATA_INTEGER(m);
  DATA_VECTOR(y);
  DATA_VECTOR(lambda);
  PARAMETER(mu);
  PARAMETER(log_tau);
  PARAMETER(log_kappa);
  PARAMETER_VECTOR(u);

  Type kappa2 = exp(2 * log_kappa), tau2 = exp(2 * log_tau), total = 0;
  Type f = -Type(m * m) * (log_tau - 0.5 * log(2 * M_PI)) - log(kappa2 + lambda).sum();
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < m; j++) {
      int cell = i * m + j;
      Type r = kappa2 * u(cell);
      if (i > 0) r += u(cell) - u(cell - m);
      if (i < m - 1) r += u(cell) - u(cell + m);
      if (j > 0) r += u(cell) - u(cell - 1);
      if (j < m - 1) r += u(cell) - u(cell + 1);
      Type mean = exp(mu + u(cell));
      f += 0.5 * tau2 * r * r + mean - y(cell) * (mu + u(cell));
      total += mean;
    }
  }
  ADREPORT(total);
  return f;
}
