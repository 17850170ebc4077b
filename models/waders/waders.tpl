// A negative binomial mixed model, with crossed random effects of site and species on the log of the mean count.
DATA_SECTION
  init_int sites
  init_int species
  init_matrix count(1,sites,1,species)

PARAMETER_SECTION
  init_number log_mean
  init_number log_size
  init_number log_site_sd(2)
  init_number log_species_sd(2)
  random_effects_vector of_site(1,sites,2)
  random_effects_vector of_species(1,species,2)
  sdreport_vector typical_count(1,species)  // At an average site.
  objective_function_value nll

PROCEDURE_SECTION
  typical_count = exp(log_mean + of_species);
  nll = dnorm(of_site, exp(log_site_sd)) + dnorm(of_species, exp(log_species_sd));
  for (int i = 1; i <= sites; i++)
    nll += dnbinom(count(i), exp(of_site(i))*typical_count, exp(log_size));
