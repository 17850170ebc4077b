"""The admb command."""

from harness import ProgramTest

MODEL = """
GLOBALS_SECTION
  #include <admodel.h>
  double target();
  // Models define names that ADMB lacks, and theirs must be the ones that run.
  dvariable dnorm(const prevariable& x, const prevariable& mean, double sd) { return 100.0 + square((x - mean)/sd); }
  double log_normal_density(double, double, double) { return 7.0; }
DATA_SECTION
PARAMETER_SECTION
  init_number_vector a(1,1)
  init_number_vector fixed(1,1,-1)
  objective_function_value f
PROCEDURE_SECTION
  dvar_vector copy = fixed;
  copy(1) += target();
  f = dnorm(a(1), copy(1), 1.0) + log_normal_density(0, 0, 1);
"""


class Build(ProgramTest):
    def test_any_name_and_more_files(self):
        name = "a dir é/it's $(touch x); m"
        (self.folder / "a dir é").mkdir()
        self.write(f"{name}.tpl", MODEL)
        self.write("extra.cpp", "double target() { return 3; }")
        self.call("admb", "-c", "extra.cpp")
        self.assertTrue(self.call("admb", "-f", name, "extra.obj").endswith("Successfully built executable.\n"))
        self.call(name)
        self.assertEqual(self.objective(name.split("/")[1]), 107)
        self.assertEqual(self.estimates(name.split("/")[1])["a[1]"][0], 3)
        self.assertFalse((self.folder / "x").exists())

    def test_a_failed_build_leaves_no_old_program(self):
        self.write("old", "stale")
        self.write("old.tpl", "DATA_SECTION\n  init_int n\n  init_vectr v(1,n)\n")
        self.assertIn("old.tpl:3: error:", self.call("admb", "old", status=1))
        self.assertFalse((self.folder / "old").exists())

    def test_a_compiler_error_in_a_declaration_names_its_line(self):
        self.write("typo.tpl", MODEL.replace("(1,1,-1)", "(1,nages,-1)"))
        self.assertRegex(self.call("admb", "typo", status=1), r"typo\.tpl:11:\d+: error: .*nages")

    def test_bad_arguments(self):
        self.assertIn("there is no file absent.tpl", self.call("admb", "absent", status=1))
        self.assertIn("there is no flag -z", self.call("admb", "-z", "m", status=1))
        self.write("kept.tpl", MODEL)
        self.call("admb", "-o", "kept.tpl", "kept", status=1)
        self.assertEqual(self.read("kept.tpl"), MODEL)
        self.assertIn("Usage: admb", self.call("admb"))
