"""-replay, as a model's user sees it."""

import math

from harness import ProgramTest

MODEL = """
GLOBALS_SECTION
  #include <fstream>
  #include <sstream>
  std::ofstream history("history.txt");
DATA_SECTION
  int habit
  int calls
  vector y(1,20000)
  !! habit = atoi(argv[option_match(argc, argv, "-habit") + 1]);
  !! for (int i = 1; i <= 20000; i++) y(i) = i % 7;
PARAMETER_SECTION
  !! int phase = habit == 5 ? 2 : -1;
  init_vector later(1,100,phase)
  init_number log_mean
  objective_function_value f
PROCEDURE_SECTION
  calls++;
  for (int i = 1; i <= 20000; i++) f -= log_density_poisson(y(i), exp(log_mean + 1e-12*i));
  if (habit == 1) cout << "called at " << log_mean << endl;
  if (habit == 2) printf("called\\n");
  if (habit == 3) history << f << "\\n";
  if (habit == 4 && value(log_mean) > 1) f += 20000*(exp(log_mean) - exp(1.0)*log_mean);
  if (habit == 6) cout << "in phase " << current_phase() << endl;
  if (habit == 7) { std::ostringstream label; label << f; }
  if (habit == 8) { ofstream last("last.txt"); last << setprecision(12) << log_mean << endl; }
  if (habit == 9) { ofstream all("all.txt", ios::app); all << f << endl; }
  if (habit == 10) { ofstream each("call" + str(calls)); each << f << endl; }
  f += 0.5*norm2(later);
REPORT_SECTION
  report << calls << endl;
"""
MEAN = sum(i % 7 for i in range(1, 20001)) / 20000


class Replay(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build("counts", MODEL)

    def fit(self, habit, *flags):
        return self.call("counts", "-habit", str(habit), "-profile", "-nohess", *flags)

    def mean(self):
        return math.exp(float(self.read("counts.par").split()[-1]))

    def test_a_quiet_model_is_replayed_and_its_code_runs_less(self):
        calls = []
        for mode, words in [("auto", r"Replay: \d+ of \d+ gradients"), ("never", "not used, because of -replay never")]:
            self.assertRegex(self.fit(0, "-replay", mode), words)
            self.assertAlmostEqual(self.mean(), MEAN, places=6)
            calls.append(int(self.read("counts.rep")))
        self.assertLess(*calls)

    def test_output_is_never_lost_unless_that_is_asked_for(self):
        for habit in (1, 2, 3, 9, 10):
            with self.subTest(habit):
                self.assertIn("Replay: not used.\n  It was not used while the model prints or writes", self.fit(habit))
                self.assertRegex(self.fit(habit, "-replay", "always"), r"Replay: \d+ of")

    def test_output_that_nobody_would_miss_does_not_stop_replay(self):
        for habit in (6, 7, 8):
            with self.subTest(habit):
                self.assertRegex(self.fit(habit), r"Replay: \d+ of")
                self.assertAlmostEqual(self.mean(), MEAN, places=6)
        self.assertAlmostEqual(math.exp(float(self.read("last.txt"))), MEAN, places=4)

    def test_a_branch_on_a_value_ends_replay_and_changes_no_result(self):
        self.assertIn("own code disagreed", self.fit(4))
        self.assertAlmostEqual(self.mean(), (math.e + MEAN) / 2, places=6)

    def test_a_phase_that_is_not_fitted_does_not_use_the_program_of_the_one_before(self):
        self.call("counts", "-habit", "5", "-maxfn", "100,0")
        self.assertAlmostEqual(self.estimates("counts")["log_mean"][1], (20000 * MEAN) ** -0.5, places=6)
        self.assertEqual(self.estimates("counts")["later"], (0, 1))

    def test_a_mode_that_does_not_exist(self):
        self.assertIn('takes auto or always or never, not "on"', self.call("counts", "-replay", "on", status=1))


HUBER = """
DATA_SECTION
  matrix rows(1,6001,1,2)
  !! for (int i = 1; i <= 6001; i++) { rows(i,1) = sin(0.37*i); rows(i,2) = 2 + 3*rows(i,1) + tan(1.3*i); }
PARAMETER_SECTION
  init_vector b(1,2)
  objective_function_value f
PROCEDURE_SECTION
  for (int i = 1; i <= 6001; i++)
  {
    dvariable r = rows(i,2) - b(1) - b(2)*rows(i,1);
    if (r < -1)
      f -= r + 0.5;
    else if (r > 1)
      f += r - 0.5;
    else
      f += 0.5*square(r);
  }
"""


class Branches(ProgramTest):
    def test_rows_that_change_their_outcome_are_replayed_and_solve_the_estimating_equations(self):
        self.build("huber", HUBER)
        self.assertIn("It held both outcomes of", self.call("huber", "-profile"))
        merged = self.estimates("huber")
        intercept, slope = (float(word) for word in self.read("huber.par").split()[-2:])
        xs = [math.sin(0.37 * i) for i in range(1, 6002)]
        scores = [max(-1, min(1, 2 + 3 * x + math.tan(1.3 * i) - intercept - slope * x)) for i, x in enumerate(xs, 1)]
        self.assertAlmostEqual(sum(scores), 0, places=3)
        self.assertAlmostEqual(sum(score * x for score, x in zip(scores, xs)), 0, places=3)
        self.call("huber", "-replay", "never")
        self.assertEqual(self.estimates("huber"), merged)
