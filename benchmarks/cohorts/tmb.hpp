// The model of cohorts.tpl for TMB, term for term. logC has a column for each year.
template <class Type>
Type cohorts(objective_function<Type>* model) {
  DATA_MATRIX(logC);
  DATA_VECTOR(logI);
  PARAMETER(logR);
  PARAMETER(logq);
  PARAMETER(a50);
  PARAMETER_VECTOR(logsd);
  PARAMETER_VECTOR(dev);
  PARAMETER_VECTOR(logF);

  int ages = logC.rows(), years = logC.cols();
  vector<Type> sd = exp(logsd), selectivity(ages), n(ages), survival(ages), ssb(years);
  for (int a = 0; a < ages; a++) {
    selectivity(a) = 1.0 / (1.0 + exp(a50 - Type(a + 1)));
    n(a) = exp(logR - 0.4 * a);
  }
  Type f = -dnorm(dev, Type(0), sd(0), true).sum() - dnorm(logF, Type(0), sd(1), true).sum();
  for (int y = 0; y < years; y++) {
    ssb(y) = n.tail(ages - 3).sum();
    n(0) = exp(logR + dev(y)) * ssb(y) / (ssb(y) + 0.05 * exp(logR));
    Type full = 0.2 * exp(logF(y));
    for (int a = 0; a < ages; a++) {
      Type fishing = full * selectivity(a);
      survival(a) = exp(-fishing - 0.2);
      f -= dnorm(logC(a, y), log(fishing / (fishing + 0.2) * (1.0 - survival(a)) * n(a)), sd(2), true);
    }
    f -= dnorm(logI(y), logq + log(n.sum()), Type(0.2), true);
    Type oldest = n(ages - 1) * survival(ages - 1);
    for (int a = ages - 1; a > 0; a--) n(a) = n(a - 1) * survival(a - 1);
    n(ages - 1) += oldest;
  }
  ADREPORT(ssb);
  return f;
}
