// The model of sam.tpl for TMB, term for term. Its matrices have a column for each year.
template <class Type>
Type sam(objective_function<Type>* model) {
  DATA_MATRIX(logC);
  DATA_MATRIX(logI);
  PARAMETER_VECTOR(logq);
  PARAMETER_VECTOR(logsd);
  PARAMETER(trho);
  PARAMETER(logR);
  PARAMETER(logFmean);
  PARAMETER_MATRIX(logN);
  PARAMETER_MATRIX(logF);

  int ages = logC.rows(), years = logC.cols();
  vector<Type> sd = exp(logsd);
  Type rho = 2.0 / (1.0 + exp(-trho)) - 1.0;
  matrix<Type> covariance(ages, ages);
  for (int a = 0; a < ages; a++) {
    covariance(a, a) = sd(0) * sd(0);
    for (int b = a - 1; b >= 0; b--) covariance(a, b) = covariance(b, a) = covariance(a, b + 1) * rho;
  }
  density::MVNORM_t<Type> steps(covariance);
  vector<Type> ssb(years), fbar(years);
  Type f = 0;
  for (int y = 0; y < years; y++) {
    vector<Type> log_f = logF.col(y), log_n = logN.col(y);
    vector<Type> fishing = exp(log_f);
    vector<Type> step = log_f - logFmean;
    if (y > 0) step -= Type(0.9) * (logF.col(y - 1).array() - logFmean);
    f += steps(step) - dnorm(log_n(0), logR, sd(1), true);
    for (int a = 1; a < ages && y > 0; a++) {
      Type expected = logN(a - 1, y - 1) - exp(logF(a - 1, y - 1)) - 0.2;
      if (a == ages - 1) expected = log(exp(expected) + exp(logN(a, y - 1) - exp(logF(a, y - 1)) - 0.2));
      f -= dnorm(log_n(a), expected, sd(2), true);
    }
    ssb(y) = 0;
    for (int a = 0; a < ages; a++) {
      Type z = fishing(a) + 0.2;
      f -= dnorm(logC(a, y), log_f(a) - log(z) + log(1.0 - exp(-z)) + log_n(a), sd(3), true);
      f -= dnorm(logI(a, y), logq(a) + log_n(a) - 0.5 * z, sd(4), true);
      if (a >= 2) ssb(y) += exp(log_n(a));
    }
    fbar(y) = fishing.segment(1, 4).sum() / Type(4);
  }
  ADREPORT(ssb);
  ADREPORT(fbar);
  return f;
}
