// A state-space model: the level is a random walk, and is observed with error.
DATA_SECTION
  init_int first
  init_int last
  init_vector flow(first,last)

PARAMETER_SECTION
  init_number log_step_sd
  init_number log_error_sd
  random_effects_vector level(first,last)
  likeprof_number step_sd
  sdreport_number fall  // From the first year to the last.
  objective_function_value nll

PRELIMINARY_CALCS_SECTION
  log_step_sd = log(std_dev(flow));
  log_error_sd = log(std_dev(flow));

PROCEDURE_SECTION
  step_sd = exp(log_step_sd);
  fall = level(first) - level(last);
  nll = dnorm(first_difference(level), step_sd) + dnorm(flow - level, exp(log_error_sd));
