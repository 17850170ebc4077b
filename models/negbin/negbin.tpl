// Negative binomial regression of days absent from school on ethnicity, sex, age group and learner status.
// The variance is mu + mu^2/size. Venables and Ripley (2002, Modern Applied Statistics with S) give a size of 1.275.
DATA_SECTION
  init_int n
  init_int p
  init_vector days(1,n)
  init_matrix X(1,n,1,p)

PARAMETER_SECTION
  init_vector beta(1,p)
  init_number log_size(2)
  vector mu(1,n)
  sdreport_number size
  objective_function_value nll

PROCEDURE_SECTION
  size = exp(log_size);
  mu = exp(X*beta);
  nll = dnbinom(days, mu, size);

REPORT_SECTION
  report << "size " << size << endl;
  report << "rate_ratios" << exp(beta(2,p)) << endl;
  report << "pearson_residuals" << elem_div(days - mu, sqrt(mu + square(mu)/size)) << endl;
