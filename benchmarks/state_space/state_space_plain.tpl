// state_space.tpl without SEPARABLE_FUNCTION, on the same data.
DATA_SECTION
  init_int n
  init_vector y(1,n)

INITIALIZATION_SECTION
  log_mean 1.0
  log_sd -1.0
  phi_raw 1.0

PARAMETER_SECTION
  init_number log_mean
  init_number log_sd
  init_number phi_raw
  random_effects_vector x(1,n)
  objective_function_value nll

PROCEDURE_SECTION
  dvariable sd = exp(log_sd);
  dvariable stretch = sqrt(1.0 + square(phi_raw));
  nll = dnorm(x(1), 0.0, sd*stretch);
  for (int t=2; t<=n; t++)
    nll += dnorm(x(t), phi_raw/stretch*x(t-1), sd);
  nll += dpois(y, exp(log_mean + x));
