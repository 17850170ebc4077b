// The waits between a geyser's eruptions, as a mixture of a short and a long kind, each normal.
DATA_SECTION
  init_int n
  init_vector wait(1,n)

INITIALIZATION_SECTION
  short_mean 50
  long_mean 85
  sd 8

PARAMETER_SECTION
  init_number short_mean
  init_number long_mean
  init_bounded_vector sd(1,2,1,30,2)
  init_bounded_number short_share(0,1,2)
  sdreport_number mean_wait
  objective_function_value nll

PROCEDURE_SECTION
  dvar_vector as_short = exp(log_normal_density(wait, short_mean, sd(1)));
  dvar_vector as_long = exp(log_normal_density(wait, long_mean, sd(2)));
  nll = -sum(log(short_share*as_short + (1.0 - short_share)*as_long));
  mean_wait = short_share*short_mean + (1.0 - short_share)*long_mean;

REPORT_SECTION
  report << "means " << short_mean << " " << long_mean << endl;
  report << "sd" << sd << endl;
  report << "short_share " << short_share << endl;
