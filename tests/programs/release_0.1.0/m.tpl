// A straight line with a known error, so that its estimates and its posterior have a closed form.
// Replicate i leaves out the last i points.
DATA_SECTION
  init_int n
  init_vector x(1,n)
  init_vector y(1,n)
  int used
 !! used = n - replicate_index();
PARAMETER_SECTION
  init_number a
  init_bounded_number b(-10,10)
  sdreport_number at_ten
  objective_function_value f
PROCEDURE_SECTION
  at_ten = a + 10*b;
  f = 0.5*norm2(y(1,used) - a - b*x(1,used))/0.04;
  if (mceval_phase()) cout << "draw " << setprecision(17) << a << " " << b << endl;
