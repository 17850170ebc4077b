// glmm_negbin.tpl without SEPARABLE_FUNCTION, on the same data.
DATA_SECTION
  init_int ngroup
  init_int group_size
  init_int ncov
  int nobs
 !! nobs = ngroup*group_size;
  init_matrix rows(1,nobs,0,ncov)
  vector y(1,nobs)
  ivector group(1,nobs)
  number log_factorials
  matrix X(1,nobs,1,ncov)
 LOC_CALCS
  for (int i=1; i<=nobs; i++)
  {
    y(i) = rows(i,0);
    group(i) = (i - 1)/group_size + 1;
    log_factorials += gammln(y(i) + 1.0);
    X(i) = rows(i)(1,ncov);
  }
 END_CALCS

PARAMETER_SECTION
  init_number intercept
  init_vector beta(1,ncov)
  init_number log_size
  init_number log_sd
  random_effects_vector u(1,ngroup)
  objective_function_value nll

PROCEDURE_SECTION
  dvariable size = exp(log_size);
  dvar_vector eta = intercept + X*beta + u(group);
  dvar_vector both = size + y;
  nll = ngroup*(0.918938533204672742 + log_sd) + 0.5*norm2(u)/exp(2.0*log_sd);
  nll += nobs*(gammln(size) - size*log_size) + log_factorials;
  nll += both*log(size + exp(eta)) - sum(gammln(both)) - y*eta;
