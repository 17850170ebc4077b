// Every keyword of keywords.txt. It is only built.
GLOBALS_SECTION
TOP_OF_MAIN_SECTION
DATA_SECTION
  3darray d_3darray(1,2,1,2,1,2)
  3iarray d_3iarray(1,2,1,2,1,2)
  4darray d_4darray(1,2,1,2,1,2,1,2)
  4iarray d_4iarray(1,2,1,2,1,2,1,2)
  5darray d_5darray(1,2,1,2,1,2,1,2,1,2)
  6darray d_6darray(1,2,1,2,1,2,1,2,1,2,1,2)
  7darray d_7darray(1,2,1,2,1,2,1,2,1,2,1,2,1,2)
  adstring_array d_adstring_array(1,2)
  dll_3darray d_dll_3darray(1,2,1,2,1,2)
  dll_adstring d_dll_adstring
  dll_imatrix d_dll_imatrix(1,2,1,2)
  dll_init_3darray d_dll_init_3darray(1,2,1,2,1,2)
  dll_init_imatrix d_dll_init_imatrix(1,2,1,2)
  dll_init_int d_dll_init_int
  dll_init_matrix d_dll_init_matrix(1,2,1,2)
  dll_init_number d_dll_init_number
  dll_init_vector d_dll_init_vector(1,2)
  dll_int d_dll_int
  dll_matrix d_dll_matrix(1,2,1,2)
  dll_number d_dll_number
  dll_vector d_dll_vector(1,2)
  friend_class d_friend_class
  imatrix d_imatrix(1,2,1,2)
  init_3darray d_init_3darray(1,2,1,2,1,2)
  init_3iarray d_init_3iarray(1,2,1,2,1,2)
  init_4darray d_init_4darray(1,2,1,2,1,2,1,2)
  init_4iarray d_init_4iarray(1,2,1,2,1,2,1,2)
  init_5darray d_init_5darray(1,2,1,2,1,2,1,2,1,2)
  init_6darray d_init_6darray(1,2,1,2,1,2,1,2,1,2,1,2)
  init_7darray d_init_7darray(1,2,1,2,1,2,1,2,1,2,1,2,1,2)
  init_adstring d_init_adstring
  init_adstring_array d_init_adstring_array(1,2)
  init_imatrix d_init_imatrix(1,2,1,2)
  init_int d_init_int
  init_ivector d_init_ivector(1,2)
  init_line_adstring d_init_line_adstring
  init_matrix d_init_matrix(1,2,1,2)
  init_number d_init_number
  init_table d_init_table("table.txt")
  init_vector d_init_vector(1,2)
  int d_int
  ivector d_ivector(1,2)
  matrix d_matrix(1,2,1,2)
  number d_number
  splus_3darray d_splus_3darray(1,2,1,2,1,2)
  splus_adstring d_splus_adstring
  splus_imatrix d_splus_imatrix(1,2,1,2)
  splus_int d_splus_int
  splus_matrix d_splus_matrix(1,2,1,2)
  splus_number d_splus_number
  splus_vector d_splus_vector(1,2)
  vector d_vector(1,2)
  !!USER_CODE d_int = 1;
  !!CLASS adtimer first_timer()
  @@ adtimer second_timer()
 LOCAL_CALCS
 END_CALCS
 LOCAL_CALCULATIONS
 END_CALCULATIONS
 LOC_CALCS
 END_CALCS
 LOC_CALCULATIONS
 END_CALCS
INITIALIZATION_SECTION
  p_init_number 1
PARAMETER_SECTION
  3darray p_3darray(1,2,1,2,1,2)
  4darray p_4darray(1,2,1,2,1,2,1,2)
  5darray p_5darray(1,2,1,2,1,2,1,2,1,2)
  6darray p_6darray(1,2,1,2,1,2,1,2,1,2,1,2)
  7darray p_7darray(1,2,1,2,1,2,1,2,1,2,1,2,1,2)
  dll_3darray p_dll_3darray(1,2,1,2,1,2)
  dll_init_3darray p_dll_init_3darray(1,2,1,2,1,2)
  dll_init_bounded_number p_dll_init_bounded_number(0,1)
  dll_init_bounded_vector p_dll_init_bounded_vector(1,2,0,1)
  dll_init_matrix p_dll_init_matrix(1,2,1,2)
  dll_init_number p_dll_init_number
  dll_init_vector p_dll_init_vector(1,2)
  dll_matrix p_dll_matrix(1,2,1,2)
  dll_number p_dll_number
  dll_random_effects_vector p_dll_random_effects_vector(1,2)
  dll_vector p_dll_vector(1,2)
  equality_constraint_vector p_equality_constraint_vector(1,2)
  friend_class p_friend_class
  inequality_constraint_vector p_inequality_constraint_vector(1,2)
  init_3darray p_init_3darray(1,2,1,2,1,2)
  init_bounded_3darray p_init_bounded_3darray(1,2,1,2,1,2,0,1)
  init_bounded_dev_vector p_init_bounded_dev_vector(1,2,0,1)
  init_bounded_matrix p_init_bounded_matrix(1,2,1,2,0,1)
  init_bounded_matrix_vector p_init_bounded_matrix_vector(1,2,1,2,1,2,0,1)
  init_bounded_number p_init_bounded_number(0,1)
  init_bounded_number_matrix p_init_bounded_number_matrix(1,2,1,2,d_matrix,d_matrix,d_imatrix)
  init_bounded_number_vector p_init_bounded_number_vector(1,2,0,1)
  init_bounded_vector p_init_bounded_vector(1,2,0,1)
  init_bounded_vector_vector p_init_bounded_vector_vector(1,2,1,2,0,1)
  init_factor p_init_factor(d_ivector)
  init_matrix p_init_matrix(1,2,1,2)
  init_matrix_vector p_init_matrix_vector(1,2,1,2,1,2)
  init_number p_init_number
  init_number_vector p_init_number_vector(1,2)
  init_vector p_init_vector(1,2)
  init_vector_vector p_init_vector_vector(1,2,1,2)
  likeprof_number p_likeprof_number
  matrix p_matrix(1,2,1,2)
  number p_number
  objective_function_value p_objective_function_value
  random_effects_bounded_matrix p_random_effects_bounded_matrix(1,2,1,2,0,1)
  random_effects_bounded_vector p_random_effects_bounded_vector(1,2,0,1)
  random_effects_matrix p_random_effects_matrix(1,2,1,2)
  random_effects_vector p_random_effects_vector(1,2)
  constant_quadratic_penalty p_constant_quadratic_penalty(p_random_effects_vector)
  gaussian_prior p_gaussian_prior(p_random_effects_vector)
  normal_prior p_normal_prior(p_random_effects_vector)
  quadratic_penalty p_quadratic_penalty(p_random_effects_vector)
  quadratic_prior p_quadratic_prior(p_random_effects_vector)
  sdreport_matrix p_sdreport_matrix(1,2,1,2)
  sdreport_number p_sdreport_number
  sdreport_vector p_sdreport_vector(1,2)
  splus_3darray p_splus_3darray(1,2,1,2,1,2)
  splus_init_3darray p_splus_init_3darray(1,2,1,2,1,2)
  splus_init_bounded_number p_splus_init_bounded_number(0,1)
  splus_init_bounded_vector p_splus_init_bounded_vector(1,2,0,1)
  splus_init_matrix p_splus_init_matrix(1,2,1,2)
  splus_init_number p_splus_init_number
  splus_init_vector p_splus_init_vector(1,2)
  splus_matrix p_splus_matrix(1,2,1,2)
  splus_number p_splus_number
  splus_vector p_splus_vector(1,2)
  vector p_vector(1,2)
PRELIMINARY_CALCS_SECTION
PRELIMINARY_CALCULATIONS_SECTION
BETWEEN_PHASES_SECTION
PRIOR_SECTION
PRIORS_SECTION
LIKELIHOOD_SECTION
LIKELIHOODS_SECTION
PROCEDURE_SECTION
FUNCTION plain
FUNCTION_DECLARATION elsewhere
SEPARABLE_FUNCTION void separable(const dvariable& u)
NESTED_FUNCTION void nested(const dvariable& u)
NORMAL_PRIOR_FUNCTION void evaluate_M(void)
QUADRATIC_PENALTY_FUNCTION void penalty(void)
QUADPRIOR_FUNCTION void prior(void)
RUNTIME_SECTION
  convergence_criteria 1e-4
  maximum_function_evaluations 10
REPORT_SECTION
FINAL_SECTION
