"""Interruptions, full disks, read-only folders and sizes past all memory lose nothing, and say what happened."""

import os
import resource
import signal

from harness import ProgramTest

MODEL = """
GLOBALS_SECTION
  #include <csignal>
DATA_SECTION
  init_int mode
  init_int n
  init_matrix X(1,n,1,2)
  init_ivector lengths(1,2)
  init_matrix ragged(1,2,1,lengths)
  init_int side
  3darray work(1,side,1,side,1,side)
  int calls
PARAMETER_SECTION
  init_number a
  init_vector b(1,40,2)
  objective_function_value f
PROCEDURE_SECTION
  f = square(a - X(1,1)) + norm2(b - 1.0) + 100.0*norm2(b(2,40).shift(1) - square(b(1,39)));
  if (mode == 1 && last_phase() && ++calls == 8) raise(SIGINT);
  if (mode == 2 && last_phase() && ++calls == 8) { raise(SIGINT); raise(SIGINT); }
REPORT_SECTION
  report << a << endl;
  if (mode == 3 && last_phase()) for (int i = 0; i < 20000; ++i) report << i << endl;
  if (mode == 4 && last_phase()) report << X(0,0);
  if (mode == 5 && last_phase()) exit(0);
  if (mode == 6 && last_phase()) raise(SIGTERM);
"""
RESULTS = ("m.par", "m.bar", "m.rep", "m.std", "m.cor", "admodel.hes", "admodel.cov")


def limit(kind, size):
    """Python ignores the signal of a file that is too large. A program that inherits that sees a write fail."""
    return {"preexec_fn": lambda: resource.setrlimit(kind, (size, size)), "restore_signals": False}


class Faults(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build("m", MODEL)

    def setUp(self):
        self.fit(target=3)
        self.before = self.results()

    def fit(self, *flags, mode=0, target=5, **options):
        self.write("m.dat", f"{mode} 1 {target} 0 1 1 7 7 2")
        return self.call("m", "-replay", "never", *flags, **options)

    def results(self):
        self.assertEqual([*self.folder.glob("*.partial"), *self.folder.glob("*.before")], [])
        return {name: (self.folder / name).read_bytes() for name in RESULTS if (self.folder / name).exists()}

    def test_ctrl_c_saves_the_best_point_and_says_how_to_go_on(self):
        for minimiser in ([], ["-neldmead"]):
            printed = self.fit(*minimiser, mode=1, status=1)
            self.assertEqual(self.results(), self.before)
            reached = float(self.read("m.stopped.pin").split()[10])
            self.assertTrue(0 < reached <= 40.01, reached)  # The second phase starts at 40.
            self.assertAlmostEqual(self.numbers("m.stopped.pin")[0], 5, delta=0.1)
        advice = printed.split("to go on from there, add ")[1].split()
        self.fit(*advice, "-maxfn", "0", "-nohess")
        self.assertAlmostEqual(self.objective("m"), reached, places=7)
        self.assertNotIn("phase 1 of", self.fit(*advice))
        self.assertLess(self.objective("m"), 1e-8)

    def test_a_second_ctrl_c_ends_it_at_once(self):
        self.fit(mode=2, status=-signal.SIGINT)
        self.assertEqual(self.results(), self.before)

    def test_a_request_to_terminate_lets_the_report_end(self):
        self.assertIn("was interrupted", self.fit(mode=6, status=1))
        self.assertEqual(self.read("m.rep"), "5\n")

    def test_a_full_disk_leaves_earlier_results(self):
        for size in (0, 400):  # The second has room for a .bar, but not for a .par.
            self.assertRegex(self.fit(status=1, **limit(resource.RLIMIT_FSIZE, size)), r"error: cannot write m\.p")
            self.assertEqual(self.results(), self.before)

    def test_a_disk_that_fills_later_leaves_no_file_cut_short(self):
        self.assertRegex(self.fit(mode=3, status=1, **limit(resource.RLIMIT_FSIZE, 50000)), r"cannot write .*m\.rep")
        self.assertEqual(self.results()["m.rep"], self.before["m.rep"])
        self.assertIn("cannot write admodel.hes", self.fit(status=1, **limit(resource.RLIMIT_FSIZE, 5000)))
        self.assertEqual(self.results()["admodel.hes"], self.before["admodel.hes"])

    def test_a_limit_on_the_size_of_files_leaves_no_partial_file(self):
        as_from_a_shell = {**limit(resource.RLIMIT_FSIZE, 5000), "restore_signals": True}
        self.assertIn("cannot write admodel.hes", self.fit(status=1, **as_from_a_shell))
        self.assertEqual(self.results()["admodel.hes"], self.before["admodel.hes"])
        self.write("m.cor.123.partial", "As a run that was killed long ago has left it.")
        os.utime(self.folder / "m.cor.123.partial", (0, 0))
        self.fit(target=3)
        self.assertEqual(self.results(), self.before)

    def test_a_report_that_fails_or_exits(self):
        self.assertIn("index 0 is outside", self.fit(mode=4, status=1))
        self.assertEqual(self.results()["m.rep"], self.before["m.rep"])
        self.fit(mode=5)
        self.assertEqual(self.results()["m.rep"], b"5\n")

    def test_a_read_only_folder_is_refused_before_the_fit(self):
        self.folder.chmod(0o555)
        self.addCleanup(self.folder.chmod, 0o700)
        printed = self.fit(status=1, **({"user": 65534} if os.geteuid() == 0 else {}))
        self.assertEqual(printed, "error: cannot write m.par: Permission denied\n")
        self.assertEqual(self.results(), self.before)

    def test_sizes_past_all_memory_are_refused_before_it_is_taken(self):
        for data, message in (
            ("0 2000000000" + " 1 2" * 10, r"m\.dat:1:13: error: X has 4000000000 elements, but only 40 bytes"),
            ("0 1 1 2 5 2000000000 1 2 3", "error: ragged has 2000000005 elements"),
            ("0 1 1 2 1 1 7 7 100000", r"m\.tpl:11: error: an array with 1000000000000000 elements is past the limit"),
            ("0 1 1 2 1 1 7 7 2000000000", "past the limit"),
        ):
            self.write("m.dat", data)
            self.assertRegex(self.call("m", status=1, **limit(resource.RLIMIT_AS, 2 << 30)), message)
        self.assertEqual(self.results(), self.before)


class LargeHessian(ProgramTest):
    # Each of the 16 blocks of directions takes about 70 MB to sweep. At b = 0 the Hessian is I + 1 1'.
    MODEL = """
DATA_SECTION
PARAMETER_SECTION
  init_vector b(1,256)
  objective_function_value f
PROCEDURE_SECTION
  dvariable growth = 1.0;
  for (int i=1; i<=2000; i++) for (int j=1; j<=256; j++) growth *= 1.0 + b(j)/2000.0;
  f = 0.5*norm2(b) + 0.5*square(log(growth));
"""

    def test_threads_share_one_budget_of_memory(self):
        self.build("m", self.MODEL)
        one, many = (self.peak_bytes("m", "-threads", threads, "-replay", "never") for threads in ("1", "16"))
        self.assertLess(many - one, 500e6)
        self.assertAlmostEqual(self.estimates("m")["b"][1], (1 - 1 / 257) ** 0.5, places=4)
