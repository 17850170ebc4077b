// Counts aggregated by group. Each visit has its own expected count, and each patient a gamma frailty that multiplies
// all of them. A patient's total is then negative binomial, and its split over the visits multinomial.
DATA_SECTION
  init_int patients
  init_int visits
  init_matrix facts(1,patients,1,3)
  init_ivector patient(1,visits)
  init_ivector fortnight(1,visits)
  init_vector seizures(1,visits)
  matrix X(1,visits,1,5)
  vector total(1,patients)

PARAMETER_SECTION
  init_vector beta(1,5)  // Intercept, treatment, log baseline, log age, last fortnight.
  init_number log_size(2)
  vector mu(1,visits)
  vector expected_total(1,patients)
  sdreport_number size
  sdreport_number treatment_ratio
  objective_function_value nll

PRELIMINARY_CALCS_SECTION
  total = group_sum(seizures, patient);
  dmatrix by_visit = select_rows(facts, patient);
  for (int i = 1; i <= visits; i++)
  {
    X(i,1) = 1;
    X(i,2) = by_visit(i,1);
    X(i,3) = log(by_visit(i,2)/4);
    X(i,4) = log(by_visit(i,3));
    X(i,5) = fortnight(i) == 4;
  }

PROCEDURE_SECTION
  size = exp(log_size);
  treatment_ratio = exp(beta(2));
  mu = exp(X*beta);
  expected_total = group_sum(mu, patient);
  nll = dnbinom(total, expected_total, size);
  nll -= seizures*log(elem_div(mu, select_rows(expected_total, patient)));

REPORT_SECTION
  ivector arm = ivector(column(facts, 1) + 1);
  report << "median total, on placebo and treated" << endl;
  report << "observed" << group_median(total, arm) << endl;
  report << "expected" << group_median(expected_total, arm) << endl;
