// A disease map. Each county's risk in a period is a Gaussian Markov field, with the precision of Leroux, Lei and
// Breslow: a mixture of independent effects and of differences between neighbours. The periods' fields are correlated.
DATA_SECTION
  init_int periods
  init_int counties
  init_int borders
  init_matrix deaths(1,periods,1,counties)
  init_matrix births(1,periods,1,counties)
  init_matrix border(1,borders,1,3)
  ivector county(1,counties)
  vector ones(1,counties)
 !! county.fill_seqadd(1, 1);
 !! ones = 1;

PARAMETER_SECTION
  init_vector log_rate(1,periods)  // Deaths in 1,000 births.
  init_number log_sd
  init_bounded_number spatial_share(0,1)
  init_bounded_number persistence(-1,1)
  random_effects_matrix log_risk(1,periods,1,counties)
  sdreport_vector relative_risk(1,counties)  // In the last period.
  objective_function_value nll

PROCEDURE_SECTION
  dcompressed_triplet neighbours = symmetric_from_triangle(sparse_matrix(border));
  dcompressed_triplet identity = sparse_matrix(county, county, ones);
  dcompressed_triplet differences = sparse_matrix(county, county, neighbours*ones) - neighbours;
  dvar_compressed_triplet precision = ((1 - spatial_share)*identity + spatial_share*differences)/exp(2*log_sd);

  nll = dgmrf(log_risk, precision, persistence);
  for (int t = 1; t <= periods; ++t)
    nll += dpois(deaths(t), elem_prod(births(t)/1000, exp(log_rate(t) + log_risk(t))));
  relative_risk = exp(log_risk(periods));
