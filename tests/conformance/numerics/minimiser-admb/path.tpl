// Lists every point at which it is run. The first phase uses up its evaluations, the second meets a NaN, and the third
// converges.
DATA_SECTION
  int runs
 !! runs = 0;
  matrix visited(1,400,1,5)
PARAMETER_SECTION
  init_vector bend(1,2)
  init_bounded_number share(0,3,2)
  init_number level(3)
  objective_function_value f
PROCEDURE_SECTION
  f = 100.0*square(bend(2) - square(bend(1))) + square(2.0 - bend(1)) + 3.0*square(share - 0.2);
  f += 0.05*cosh(level - bend(1)) + 0.01*square(level*share);
  if (current_phase() == 2) f += 0.001*sqrt(share - 0.6);
  runs++;
  visited(runs,1) = current_phase();
  visited(runs,2) = value(bend(1));
  visited(runs,3) = value(bend(2));
  visited(runs,4) = value(share);
  visited(runs,5) = value(level);
  if (std::isnan(value(share))) visited(runs)(2,5) = 99;  // A NaN prints with either sign.
RUNTIME_SECTION
  maximum_function_evaluations 12, 100, 200
  convergence_criteria 1e-3
REPORT_SECTION
  for (int i = 1; i <= runs; i++) report << visited(i) << endl;
