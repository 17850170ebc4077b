// Takes each kind of data, prints at will, and misbehaves where x(1) is 101 or more.
GLOBALS_SECTION
  #include <chrono>
  #include <csignal>
  #include <thread>

TOP_OF_MAIN_SECTION
  cout << "Printed before the session, with no line end" << std::flush;

DATA_SECTION
  init_int n
  init_number weight
  init_vector centre(1,n)
  init_ivector lengths(3,4)
  init_matrix ragged(3,4,1,lengths)
  init_3darray cube(0,1,1,3,5,6)
  init_adstring title
 !! int typed = 0; std::cin >> typed;

PARAMETER_SECTION
  init_vector x(1,n)
  number corner
  number letters
  objective_function_value f

PROCEDURE_SECTION
  printf("Printed by the model\n");
  fflush(stdout);
  if (x(1) == 101) { cout << "The stock has collapsed" << endl; exit(3); }
  if (x(1) == 102) std::raise(SIGSEGV);
  if (x(1) == 103) { ofstream("hanging").put(0); for (;;) std::this_thread::sleep_for(std::chrono::seconds(1)); }
  if (x(1) == 104) f = x(n + 1);
  corner = cube(1,2,5) + ragged(4,3);
  letters = title.size();
  f = 0.5 * weight * norm2(x - centre) + 0.25 * square(x(1) * x(n));
  if (x(1) == 105) f += log(-x(1));
