// The model of crossed.tpl for TMB, term for term. Sites and observers are numbered from 0.
template <class Type>
Type crossed(objective_function<Type>* model) {
  DATA_IVECTOR(site);
  DATA_IVECTOR(observer);
  DATA_VECTOR(x);
  DATA_VECTOR(y);
  PARAMETER_VECTOR(b);
  PARAMETER_VECTOR(log_sd);
  PARAMETER_VECTOR(u);
  PARAMETER_VECTOR(v);

  Type f = -dnorm(u, Type(0), exp(log_sd(0)), true).sum() - dnorm(v, Type(0), exp(log_sd(1)), true).sum();
  for (int i = 0; i < y.size(); i++) {
    Type eta = b(0) + b(1) * x(i) + u(site(i)) + v(observer(i));
    f += exp(eta) - y(i) * eta;
  }
  return f;
}
