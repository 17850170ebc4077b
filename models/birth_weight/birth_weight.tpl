// Logistic regression of low birth weight on the mother's weight, smoking, hypertension and uterine irritability.
DATA_SECTION
  init_int n
  init_int p
  init_vector low(1,n)
  init_matrix X(1,n,1,p)

PARAMETER_SECTION
  init_vector beta(1,p)
  vector risk(1,n)
  sdreport_vector odds_ratio(2,p)
  objective_function_value nll

PROCEDURE_SECTION
  risk = 1.0/(1.0 + exp(-(X*beta)));
  nll = dbinom(low, 1, risk);
  odds_ratio = exp(beta(2,p));

REPORT_SECTION
  report << "odds_ratio" << odds_ratio << endl;
  report << "expected_cases " << sum(risk) << endl;
