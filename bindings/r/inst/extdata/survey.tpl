// A survey index: the logarithm of each tow's catch is a trend, plus a deviation for its year, plus noise.
DATA_SECTION
  init_int peel                     // How many of the latest years to leave out.
  init_int first
  init_int latest
  init_int tows
  init_matrix log_catch(first,latest,1,tows)
  int last
 !! last = latest - peel;

INITIALIZATION_SECTION
  tow_sd 1
  log_year_sd -1

PARAMETER_SECTION
  init_number level
  init_number trend
  init_bounded_number tow_sd(0.01,5)
  init_number log_year_sd(-1)
  init_vector year_dev(first,last,2)
  matrix expected(first,last,1,tows)
  number nll_tows
  number nll_years
  sdreport_vector biomass(first,last)
  objective_function_value nll

PROCEDURE_SECTION
  nll_tows = 0.0;
  for (int y = first; y <= last; y++)
  {
    dvariable log_biomass = level + trend * double(y - first) + year_dev(y);
    biomass(y) = exp(log_biomass);
    expected(y) = log_biomass;
    nll_tows += dnorm(log_catch(y), log_biomass, tow_sd);
  }
  nll_years = dnorm(year_dev, exp(log_year_sd));
  nll = nll_tows + nll_years;
