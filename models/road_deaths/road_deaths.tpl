// A count time series. Lagged deaths, traffic and petrol prices feed a recurrent cell, whose output joins the season and
// the seat belt law in the log mean of a negative binomial. The cell's weights have normal priors.
DATA_SECTION
  init_int n
  init_int units
  init_number prior_sd
  init_int lags
  init_ivector offsets(1,lags)
  init_matrix series(1,n,1,4)
  int first  // The first month that has all its lags.
  !! first = 1 - min(offsets);
  vector deaths(1,n)
  matrix lagged(1,n,1,3*lags)
  matrix X(1,n,1,4)

PARAMETER_SECTION
  init_vector beta(1,4)  // Intercept, law, and a yearly wave.
  init_number log_size
  init_matrix input_weights(1,3*lags,1,4*units,2)
  init_matrix feedback(1,units,1,4*units,2)
  init_matrix peepholes(1,3,1,units,2)
  init_vector output_weights(1,units,2)
  vector mu(1,n)
  sdreport_number law_ratio
  objective_function_value nll

PRELIMINARY_CALCS_SECTION
  deaths = column(series, 1);
  dmatrix logs = trans(log(select_columns(series, ivector("{1,2,3}"))));
  for (int j = 1; j <= 3; j++) logs(j) -= mean(logs(j));
  lagged = splice_rows(trans(normalize_rows(logs, 1)), offsets);
  for (int t = 1; t <= n; t++)
  {
    X(t,1) = 1;
    X(t,2) = series(t,4);
    X(t,3) = cos(2*PI*t/12);
    X(t,4) = sin(2*PI*t/12);
  }
  beta(1) = log(mean(deaths));
  // Weights that are all zero are a saddle point, and units that start alike stay alike.
  output_weights.fill_seqadd(0.2, 0.1);

PROCEDURE_SECTION
  dvar_matrix gates = lagged*input_weights;
  dvar_vector log_mu = X*beta;
  dvar_vector c(1,units);
  dvar_vector h(1,units);
  c.initialize();
  h.initialize();
  for (int t = first; t <= n; t++)
  {
    dvar_vector state = lstm_cell((gates(t) + h*feedback) & c, peepholes);
    c = state(1, units);
    h = state(units + 1, 2*units).shift(1);
    log_mu(t) += h*output_weights;
  }
  mu = exp(log_mu);
  law_ratio = exp(beta(2));
  nll = dnbinom(deaths(first, n), mu(first, n), exp(log_size));
  nll += 0.5*(norm2(input_weights) + norm2(feedback) + norm2(peepholes) + norm2(output_weights))/square(prior_sd);

REPORT_SECTION
  report << "observed, by year" << group_sum(deaths(first, n), 12) << endl;
  report << "expected, by year" << group_sum(mu(first, n), 12) << endl;
