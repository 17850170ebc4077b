// A statistical catch-at-age assessment: one fishery, one survey, and Beverton-Holt recruitment.
// Numbers are in thousands, weights in kg, and so biomass is in tonnes.
DATA_SECTION
  init_int peel                     // How many of the latest years to leave out.
  init_int first
  init_int latest
  init_int ages
  init_vector weight(1,ages)
  init_vector maturity(1,ages)
  init_number catch_sd              // Of its logarithm, as is index_sd.
  init_vector catch_obs(first,latest)
  init_int n_index
  init_ivector index_year(1,n_index)
  init_vector index_obs(1,n_index)
  init_vector index_sd(1,n_index)
  init_int n_fishery
  init_ivector fishery_year(1,n_fishery)
  init_matrix fishery_obs(1,n_fishery,1,ages)
  init_int n_survey
  init_ivector survey_year(1,n_survey)
  init_matrix survey_obs(1,n_survey,1,ages)
  init_int end_of_file
 !! if (end_of_file != 999) { cerr << "The data file is out of step." << endl; ad_exit(1); }
  int last                          // The last year that is modelled.
 !! last = latest - peel;
  int first_cohort                  // The oldest cohort that is outside the plus group in the first year.
 !! first_cohort = first - ages + 2;
  vector fecundity(1,ages)
 !! fecundity = elem_prod(weight, maturity);

INITIALIZATION_SECTION
  log_R0 11
  M 0.2
  steepness 0.7
  log_sigmaR -0.510825623766
  fishery_a50 4
  fishery_width 1
  survey_a50 3
  survey_width 1
  log_F -2

PARAMETER_SECTION
  init_number log_R0(1)
  init_bounded_number M(0.05,0.6,4)
  init_bounded_number steepness(0.21,0.99,4)
  init_number log_sigmaR(-1)
  init_number log_q(1)
  init_bounded_number fishery_a50(1,10,3)
  init_bounded_number fishery_width(0.1,4,3)
  init_bounded_number survey_a50(0.5,10,3)
  init_bounded_number survey_width(0.1,4,3)
  init_bounded_vector log_F(first,last,-8,1,1)
  init_vector rec_dev(first_cohort,last,2)

  vector fishery_sel(1,ages)
  vector survey_sel(1,ages)
  matrix N(first,last,1,ages)
  matrix Z(first,last,1,ages)
  matrix caught(first,last,1,ages)
  matrix surveyed(first,last,1,ages)
  vector catch_fit(first,last)
  vector index_fit(1,n_index)
  number nll_catch
  number nll_index
  number nll_fishery_ages
  number nll_survey_ages
  number nll_recruits
  number nll_priors
  sdreport_number SSB0
  sdreport_number depletion
  sdreport_vector SSB(first,last)
  sdreport_vector recruits(first,last)
  objective_function_value nll

PROCEDURE_SECTION
  get_mortality();
  get_numbers();
  get_predictions();
  get_objective();

FUNCTION get_mortality
  for (int a = 1; a <= ages; a++)
  {
    fishery_sel(a) = 1.0 / (1.0 + exp((fishery_a50 - double(a)) / fishery_width));
    survey_sel(a) = 1.0 / (1.0 + exp((survey_a50 - double(a)) / survey_width));
  }
  for (int y = first; y <= last; y++)
    for (int a = 1; a <= ages; a++)
      Z(y,a) = M + exp(log_F(y)) * fishery_sel(a);

FUNCTION get_numbers
  dvariable R0 = exp(log_R0);
  dvariable half_variance = 0.5 * exp(2.0 * log_sigmaR);
  SSB0 = 0.0;
  for (int a = 1; a <= ages; a++)
  {
    N(first,a) = R0 * exp(-M * double(a - 1));
    if (a == ages) N(first,a) /= 1.0 - exp(-M);
    SSB0 += N(first,a) * fecundity(a);
    if (a < ages) N(first,a) *= exp(rec_dev(first - a + 1) - half_variance);
  }
  for (int y = first; y <= last; y++)
  {
    if (y > first)
    {
      N(y,1) = 4.0 * steepness * R0 * SSB(y-1) / (SSB0 * (1.0 - steepness) + SSB(y-1) * (5.0 * steepness - 1.0))
        * exp(rec_dev(y) - half_variance);
      for (int a = 2; a <= ages; a++)
        N(y,a) = N(y-1,a-1) * exp(-Z(y-1,a-1));
      N(y,ages) += N(y-1,ages) * exp(-Z(y-1,ages));
    }
    recruits(y) = N(y,1);
    SSB(y) = N(y) * fecundity;
  }
  depletion = SSB(last) / SSB0;

FUNCTION get_predictions
  for (int y = first; y <= last; y++)
  {
    for (int a = 1; a <= ages; a++)
    {
      caught(y,a) = N(y,a) * (Z(y,a) - M) / Z(y,a) * (1.0 - exp(-Z(y,a)));
      surveyed(y,a) = N(y,a) * survey_sel(a) * exp(-0.5 * Z(y,a));
    }
    catch_fit(y) = caught(y) * weight;
  }
  for (int i = 1; i <= n_index; i++)
    if (index_year(i) <= last) index_fit(i) = exp(log_q) * (surveyed(index_year(i)) * weight);

FUNCTION get_objective
  nll_catch = dlnorm(catch_obs(first,last), log(catch_fit), catch_sd);
  nll_index = 0.0;
  for (int i = 1; i <= n_index; i++)
    if (index_year(i) <= last) nll_index += dlnorm(index_obs(i), log(index_fit(i)), index_sd(i));
  nll_fishery_ages = 0.0;
  for (int i = 1; i <= n_fishery; i++)
    if (fishery_year(i) <= last) nll_fishery_ages += dmultinom(fishery_obs(i), caught(fishery_year(i)));
  nll_survey_ages = 0.0;
  for (int i = 1; i <= n_survey; i++)
    if (survey_year(i) <= last) nll_survey_ages += dmultinom(survey_obs(i), surveyed(survey_year(i)));
  nll_recruits = dnorm(rec_dev, exp(log_sigmaR));
  nll_priors = 0.5 * square(log(M / 0.2) / 0.3) + 0.5 * square((steepness - 0.72) / 0.15);
  nll = nll_catch + nll_index + nll_fishery_ages + nll_survey_ages + nll_recruits + nll_priors;

REPORT_SECTION
  report << "catch_fit\n" << catch_fit << "\nindex_fit\n" << index_fit << "\nN\n" << N << endl;
