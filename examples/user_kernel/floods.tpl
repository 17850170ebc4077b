// Yearly maxima with a trend, fitted with the two kernels in gumbel.cl.
DATA_SECTION
  init_int n
  init_vector peak(1,n)
  vector decade(1,n)
  !! decade.fill_seqadd(0, 0.1);

PARAMETER_SECTION
  init_number level
  init_number trend
  init_number raw_scale
  sdreport_number scale
  objective_function_value nll

PROCEDURE_SECTION
  scale = softplus(raw_scale);
  nll = -sum(log_gumbel(peak, level + trend*decade, scale));
