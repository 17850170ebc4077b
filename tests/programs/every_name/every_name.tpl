// Uses every fixed-effects name in names.tsv, which lists what public ADMB projects use. It is built and run.
GLOBALS_SECTION
  #include <admodel.h>
  #include <contrib.h>
  #include <df1b2fun.h>
  #include <ecolib.h>
  #include <fvar.hpp>
  #include <ivector.h>
  #include <qfclib.h>
  #include <statsLib.h>
  #include "admb2r.cpp"
  class dvector;
  class Inspector;
  void take(const data_vector&, const data_ivector&, const named_dvar_vector&, const objective_function_value&) {}
  void take(const param_init_number&, const param_init_bounded_number&, const param_init_vector&, const param_init_bounded_vector&) {}
  void take(const param_init_bounded_dev_vector&, const param_init_number_vector&, const param_init_bounded_number_vector&,
    const param_init_vector_vector&, const param_init_bounded_vector_vector&) {}
  void add_one(_CONST prevariable& _x) { ADUNCONST(prevariable, x) x += 1.0; }

  void reverse_scaled()
  {
    verify_identifier_string("s");
    dvar_matrix_position m_at = restore_dvar_matrix_position();
    dmatrix m = restore_dvar_matrix_value(m_at);
    dvector_position w_at = restore_dvector_position();
    dvector w = restore_dvector_value(w_at);
    prevariable_position s_at = restore_prevariable_position();
    double s = restore_prevariable_value();
    dvar_vector_position y_at = restore_dvar_vector_position();
    prevariable_position unused_at = restore_prevariable_position();
    dvector dy = restore_dvar_vector_derivatives(y_at);
    save_double_derivative(dy*m*w + restore_prevariable_derivative(unused_at), s_at);
    dmatrix dm = s*outer_prod(dy, w);
    dm.save_dmatrix_derivatives(m_at);
    dvector(0.0*dy).save_dvector_derivatives(y_at);
  }
  dvar_vector scaled(const dvar_matrix& m, const dvector& w, const prevariable& s)
  {
    RETURN_ARRAYS_INCREMENT();
    dvar_vector y = nograd_assign(value(s)*(value(m)*w));
    dvariable().save_prevariable_position();
    y.save_dvar_vector_position();
    s.save_prevariable_value();
    s.save_prevariable_position();
    w.save_dvector_value();
    w.save_dvector_position();
    m.save_dvar_matrix_value();
    m.save_dvar_matrix_position();
    save_identifier_string("s");
    ADJOINT_CODE(reverse_scaled)
    RETURN_ARRAYS_DECREMENT();
    return y;
  }
  dvariable by_hand(const prevariable& x)
  {
    dvariable p = 2*value(x), q = value(p) + value(x), r = value(p) + value(q) + 2*value(x), s = value(r);
    AD_SET_DERIVATIVES1(p, x, 2)
    AD_SET_DERIVATIVES2(q, p, 1, x, 1)
    AD_SET_DERIVATIVES4(r, p, 1, q, 1, x, 1, x, 1)
    gradient_structure::GRAD_STACK1->set_gradient_stack(default_evaluation, &value(s), &value(r), 1.0);
    return s;
  }

  void function_minimizer::mcmc_eval()
  {
    gradient_structure::set_NO_DERIVATIVES();
    initial_params::set_active_random_effects();
    independent_variables x(1, initial_params::nvarcalc());
    int next = 1;
    initial_params::copy_all_values(x, next);
    initial_params::restore_all_values(x, next = 1);
    initial_params::xinit(x);
    cout << "own mcmc_eval " << get_monte_carlo_value(x.size(), x) << endl;
    uistream draws("none.psv");
    gradcalc(0, x);
  }

TOP_OF_MAIN_SECTION
  arrmblsize = 1000000;
  gradient_structure::set_GRADSTACK_BUFFER_SIZE(1000);
  gradient_structure::set_CMPDIF_BUFFER_SIZE(5000000000);
  gradient_structure::set_MAX_NVAR_OFFSET(1000);
  gradient_structure::set_NUM_DEPENDENT_VARIABLES(1000);
  gradient_structure::set_MAX_DLINKS(1000);

DATA_SECTION
  friend_class Inspector
  !! ad_comm::change_datafile_name(ad_comm::adprogram_name + ".dat");
  !!USER_CODE if (option_match(ad_comm::argc, ad_comm::argv, "-pin") > -1) ad_comm::change_pinfile_name("x.pin");
  init_adstring title
  init_int n
  init_number x0
  init_vector y(1,n)
  init_ivector iy(1,n)
  init_matrix m(1,2,1,2)
  init_imatrix im(1,1,1,1)
  init_3darray a3(1,1,1,1,1,1)
  int k
  number x1
  vector v(1,n)
  ivector iv(1,n)
  matrix w(1,2,1,2)
  imatrix iw(1,2,1,2)
  3darray d3(1,1,1,1,1,1)
  4darray d4(1,1,1,1,1,1,1,1)
  5darray d5(1,1,1,1,1,1,1,1,1,1)
  3iarray i3(1,1,1,1,1,1)
  4iarray i4(1,1,1,1,1,1,1,1)
  adstring_array labels(1,2)
  matrix table(1,40,1,41)
  !!CLASS ofstream notes("notes.txt")
 LOCAL_CALCS
  set_covariance_matrix(table);
  adprogram_name = ad_comm::global_datafile->get_file_name()(1, 10);
  if (global_datafile == 0 || global_parfile != 0 || argc < 1 || argv[0] == 0) ad_exit(1);
 END_CALCS

INITIALIZATION_SECTION
  a 0.5

PARAMETER_SECTION
  !! b.set_initial_value(0.25);
  init_number a
  init_bounded_number b(-2,2)
  init_vector pv(1,2)
  init_bounded_vector bv(1,2,-2,2)
  init_bounded_dev_vector dev(1,2,-2,2)
  init_matrix pm(1,2,1,2)
  init_bounded_matrix bm(1,1,1,1,-2,2)
  init_3darray p3(1,1,1,1,1,1)
  init_number_vector nv(1,1)
  init_bounded_number_vector bnv(1,1,-2,2,1)
  init_vector_vector vv(1,1,1,1)
  init_bounded_vector_vector bvv(1,1,1,1,-2,2)
  init_matrix_vector mv(1,1,1,1,1,1)
  init_bounded_matrix_vector bmv(1,1,1,1,1,1,-2,2,2)
  number s
  vector u(1,n)
  matrix t(1,2,1,2)
  3darray v3(1,1,1,1,1,1)
  4darray v4(1,1,1,1,1,1,1,1)
  5darray v5(1,1,1,1,1,1,1,1,1,1)
  6darray v6(1,1,1,1,1,1,1,1,1,1,1,1)
  7darray v7(1,1,1,1,1,1,1,1,1,1,1,1,1,1)
  sdreport_number rn
  sdreport_vector rv(1,2)
  sdreport_matrix rm(1,2,1,2)
  likeprof_number profiled
  objective_function_value f
 LOC_CALCS
  profiled.set_stepnumber(4);
  profiled.set_stepsize(0.2);
 END_CALCS

PRELIMINARY_CALCS_SECTION
  a.set_scalefactor(2);
  take(y, iy, u, f);
  take(a, b, pv, bv);
  take(dev, nv, bnv, vv, bvv);

BETWEEN_PHASES_SECTION
  notes << current_phase() << initial_params::current_phase << initial_params::max_number_phases << endl;

PRIORS_SECTION
  b ~ dnorm(0.0, 1.0);

LIKELIHOOD_SECTION
  y(1) ~ dpois(exp(a));

PROCEDURE_SECTION
  f = norm2(pv - 1.0) + norm2(bv) + norm2(dev) + norm2(pm - m) + sumsq(bm) + norm2(p3) + norm2(nv) + norm2(bnv);
  f += norm2(vv) + norm2(bvv) + norm2(mv) + norm2(bmv) + square(by_hand(a)) + norm2(scaled(pm, y(1,2), b));
  rn = profiled = a;
  rv = pv;
  rm = pm;
  if (sd_phase() || mceval_phase() || mc_phase() || initial_params::mc_phase || !active(a)) s = 0;

FUNCTION dvariable bump(const dvariable& z)
  return exp(-z*z);

FUNCTION void use_arrays()
  dvector p(1,n), q;
  dmatrix c = m*trans(m) + identity_matrix(1,2);
  dvar_vector z = y;
  dvar_matrix h = c;
  ivector whole(1,n);
  imatrix wholes(1,2,1,2);
  d3_array e3; d4_array e4; d5_array e5; d6_array e6; d7_array e7;
  dvar3_array g3(1,1,1,1,1,1); dvar4_array g4; dvar5_array g5; dvar6_array g6; dvar7_array g7;
  i3_array j3; i4_array j4; i5_array j5;
  random_number_generator rng(1);
  p.initialize(); p.fill("{1,2,3}"); p.fill_seqadd(1,1); p.fill_randn(rng); p.fill_randu(rng);
  p.fill_randpoisson(2, rng); p.fill_randnegbinomial(2, 3, rng); whole.fill_multinomial(rng, y);
  q.allocate(1,2); q.shift(0); q.deallocate();
  w.colfill(1, y.sub(1,2)); w.rowfill(1, y(1,2)); w.rowshift(0); w.colshift(0);
  rng.reinitialize(2);
  k = allocated(q) + p.indexmin() + p.indexmax() + p.size() + size_count(c) + c.rowmin() + c.rowmax() + c.colmin() + c.colmax()
    + c.rowsize() + c.colsize() + g3.slicemax() + count_factor(iy) + withinbound(0, 1, 2);
  x1 = rng.better_rand() + randu(rng) + randn(rng) + rnorm(0, 1, rng) + rgamma(2, rng) + randnegbinomial(2, 3, rng) + PI;
  s = sum(mfexp(z) + log(z) + log10(z) + sqrt(z) + pow(z, 2) + fabs(z) + sfabs(z) + sin(z) + cos(z) + elem_prod(z, y) + elem_div(z, y))
    + max(z) + min(z) + mean(z) + var(z) + std_dev(z) + norm(z) + sum(first_difference(sort(y))) + det(h) + ln_det(h)
    + sum(column(h, 1) + extract_column(h, 2) + row(h, 1) + rowsum(h) + colsum(h) + diagonal(inv(h)) + solve(h, z(1,2)))
    + sum(choleski_decomp(h) + outer_prod(pv, pv));
  add_one(s);
  double_index_guts* bounds = new dvector_index(y);
  x1 += *(*bounds)[bounds->indexmin()];
  delete bounds;

FUNCTION void use_statistics()
  dvariable p = 0.3, penalty;
  prevariable same = p;
  dvar_vector z = y;
  dvar_matrix shares = m/10.0;
  s = gammln(p) + cumd_norm(p) + inv_cumd_norm(p) + cumd_gamma(p, 2.0) + inv_cumd_gamma(p, 2.0) + log_comb(5.0, p)
    + posfun(p, 0.5, penalty) + posfun2(same, 0.5, penalty) + log_density_poisson(2, p) + log_negbinomial_density(2, p, 2.0)
    + log_gamma_density(p, 2, 3) + dbeta(p, 2, 3) + dgamma(p, 2, 3) + dlnorm(p, 0, 1) + dunif(p, 0, 1) + dnbinom(2, p, p)
    + dmultinom(y, z) + dmvlogistic(m, shares, x1) + neff(y, z/10.0) + sum(rmvlogistic(y, 0.1, 1)) + sum(plogis(y, p, p))
    + sum(ALK(z, z, y)) + Ricker(1.0, p, p) + nllGamma(p, 2, 3) + nllNormal2(p, 0, 1) + regression(y, 2.0*z) + robust_regression(y, 2.0*z);
  s += vcubic_spline_function(y, z)(1.5) + cubic_spline_function(y, y)(1.5) + splint(y, z, spline(y, z, 0, 0), 1.5);
  bicubic_spline(y(1,2), y(1,2), shares, t);
  ad_begin_funnel();
  funnel_dvariable area;
  area = adromb(&model_parameters::bump, -6.0, 6.0, 7);
  notes << "area " << setprecision(8) << area << endl;

FUNCTION void use_strings()
  adstring word = to_lower(title) + str(n) + itoa(n, 10);
  adstring_array list;
  line_adstring line;
  cifstream again("every_name.dat");
  again >> line;
  word.to_upper();
  notes << word << " " << word.pos("3") << " " << length(line) << " " << atoi("7") << endl;
  notes << setfixed() << setw(9) << x0 << setscientific() << " " << x0 << endl;

FUNCTION void write_for_r()
  open_r_file("every_name.rdat", 6, -99999);
  open_r_info_list("info", false);
  wrt_r_item("title", "say \"hi\"");
  wrt_r_item("n", n);
  wrt_r_item("fitted", true);
  close_r_info_list();
  open_r_list("parts");
  open_r_vector("estimates");
  wrt_r_item("missing", -99999);
  close_r_vector();
  wrt_r_complete_vector("y", y);
  close_r_list();
  open_r_matrix("m");
  wrt_r_matrix(m, 2, 1);
  wrt_r_namevector(2001, 2002);
  close_r_matrix();
  open_r_df("series", 1, 4);
  wrt_r_df_col("year", 1, 4);
  wrt_r_df_col("y", y, 2);
  close_r_df();
  close_r_file();

RUNTIME_SECTION
  convergence_criteria 1e-6
  maximum_function_evaluations 500

REPORT_SECTION
  if (last_phase()) save_gradients(gradients);
  initial_params::save();
  initial_params* first = initial_params::varsptr[initial_params::num_initial_params - 1];
  report << initial_params::get_reportfile_name() << " " << first->label() << " " << a.get_name() << " " << first->size_count()
    << " " << b.get_minb() << " " << b.get_maxb() << " " << b.get_phase_start() << " " << initial_params::num_active_calc()
    << " " << stddev_params::num_stddev_calc() << endl;
  report << iexit << " " << ihang << " " << ihflag << " " << quit_flag << " " << maxfn << " " << (ifn > 0) << " "
    << (objective_function_value::gmax < 1e-6) << " " << (objective_function_value::pobjfun->gmax < 1e-6) << " "
    << convergence_criteria(1) << " " << maximum_function_evaluations(1) << endl;

FINAL_SECTION
  use_arrays();
  use_statistics();
  use_strings();
  write_for_r();
  if (mceval_phase() || !get_hessian_inverse()) return;
  notes << "sd " << rv.sd(1) << " " << rv.sd(1)/table(3,1) << " " << get_hessian()(3,3)*get_hessian_inverse()(3,3) << endl;
  notes << "finite " << std::isfinite(get_ln_det_value() + value(s)) << endl;
