"""The admb command."""

import shutil
import sys
import unittest

from harness import BIN, ProgramTest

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

    def test_a_function_with_no_return_is_refused(self):
        self.write("none.tpl", MODEL + "FUNCTION dvariable twice(double x)\n  dvariable y = 2*x;\n")
        self.assertRegex(self.call("admb", "none", status=1), r"(?s)none\.tpl:\d+.*error: .* no return statement")
        self.assertFalse((self.folder / "none.obj").exists())
        self.write("some.cpp", "int sign(int x) { if (x > 0) return 1; if (x < 0) return -1; }")
        self.call("admb", "-c", "some.cpp")


class Unoptimised(ProgramTest):
    def test_long_sections_compile_with_a_fortified_c_library(self):
        long = "".join(f"  n += {i};\n" for i in range(200))
        self.write(
            "m.tpl",
            "DATA_SECTION\n  int n\n LOCAL_CALCS\n"
            '  char b[9]; FILE* in = fopen("m.tpl", "r"); ifstream s; s.open("x");\n'
            f'  if (fgets(b, 9, in) && fread(b, 1, 2, in)) snprintf(b, 9, "%d", 1);\n{long} END_CALCS\n'
            "PARAMETER_SECTION\n  objective_function_value f\nPROCEDURE_SECTION\n"
            f'FINAL_SECTION\n  n = open("m.tpl", O_RDONLY);\n{long}',
        )
        self.assertNotIn(
            "warning", self.call("admb", "-c", "m", env={"CXXFLAGS": "-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2"})
        )
        self.assertIn("ADMB_UNOPTIMISED [[gnu::cold]] model_data", self.read("m.htp"))


WINDOWS_MODEL = r"""
GLOBALS_SECTION
  #include <StatsLib.H>
  #include "Common\Weights.h"
DATA_SECTION
  init_adstring file
  number from_stream
  number from_c
 LOCAL_CALCS
  ifstream in("data\\Own.txt");
  in >> from_stream;
  FILE* own = fopen("DATA/own.txt", "r");
  from_c = fgetc(own) - '0';
  ofstream out("data\\Echo.txt");
  out << from_stream;
  ad_comm::change_datafile_name(file);
 END_CALCS
  init_number target
PARAMETER_SECTION
  init_number a
  objective_function_value f
PROCEDURE_SECTION
  f = square(a - target) + weight*(from_stream + from_c);
"""


class Layouts(ProgramTest):
    @unittest.skipUnless(sys.platform == "linux", "other systems ignore case by themselves")
    def test_a_project_from_windows_beside_a_folder_called_admb(self):
        for folder in ("common", "Data", "admb/base", "admb/arrays"):
            (self.folder / folder).mkdir(parents=True)
        for name in ("admb/base/error.hpp", "admb/arrays/array.hpp", "new"):
            self.write(name, "#error This is not the header that is meant.")
        self.write("common/weights.h", '#include "..\\UNITS.H"\nconst double weight = 10*unit;')
        self.write("units.h", "const double unit = 2;")
        self.write("Data/OWN.TXT", "3")
        self.write("Data/survey.dat", "7")
        self.write("FIT.DAT", '".\\data\\SURVEY.dat",,\r\n')
        self.write("fit.TPL", WINDOWS_MODEL)
        self.call("admb", "fit", env={"CXXFLAGS": "-O0"})
        self.call("fit")
        self.assertEqual((self.objective("fit"), self.estimates("fit")["a"][0]), (120, 7))
        self.assertEqual(self.read("Data/Echo.txt"), "3")
        self.write("Data/Survey.dat", "8")
        self.assertRegex(self.call("fit", status=1), "either .*Survey.dat or .*survey.dat")


class Precompiled(ProgramTest):
    def test_they_are_made_on_first_use_and_again_when_anything_changes(self):
        self.write("m.tpl", "DATA_SECTION\nPARAMETER_SECTION\n  objective_function_value f\nPROCEDURE_SECTION\n")
        shutil.copytree(BIN.parent / "include", self.folder / "home/include")
        (self.folder / "home/bin").mkdir()
        admb = shutil.copy(BIN / "admb", self.folder / "home/bin")
        cache = {"ADMB_CACHE": str(self.folder / "cache"), "CXXFLAGS": "-O0"}
        self.assertIn("Precompiling", self.call(admb, "-c", "m", env=cache))
        self.assertNotIn("Precompiling", self.call(admb, "-c", "m", env=cache))

        (copy,) = self.folder.glob("cache/*/*.gch")
        copy.write_bytes(copy.read_bytes()[:1000])
        self.assertIn("Precompiling", self.call(admb, "-c", "m", env=cache))

        self.write("home/include/admb-cl/contrib.h", "#ifdef OPT_LIB\n#error Other flags.\n#endif\n#error Changed.")
        self.assertIn("Changed.", self.call(admb, "m", env=cache, status=1))
        self.assertIn("Other flags.", self.call(admb, "-f", "m", env=cache, status=1))
        self.assertIn("Changed.", self.call(admb, "m", env={"ADMB_CACHE": str(self.folder / "m.tpl")}, status=1))


LOADER = """
import ctypes, sys
for copy in sys.argv[1:]:
    slope = ctypes.CDLL(copy).slope
    slope.restype = ctypes.c_double
    print(slope(ctypes.c_double(3)))
"""


class SharedLibrary(ProgramTest):
    def test_several_can_be_loaded_into_a_running_program(self):
        self.write(
            "cube.cpp",
            """#include <fvar.hpp>
extern "C" double slope(double at) {
  gradient_structure space;
  independent_variables x(1, 1);
  x(1) = at;
  const dvar_vector v(x);
  const dvariable f = v(1) * v(1) * v(1);
  dvector gradient(1, 1);
  gradcalc(1, gradient);
  return gradient(1);
}
""",
        )
        self.call("admb", "-d", "-o", "1.so", "cube.cpp", env={"CXXFLAGS": "-O0"})
        shutil.copy(self.folder / "1.so", self.folder / "2.so")
        self.assertEqual(self.call(sys.executable, "-c", LOADER, "./1.so", "./2.so").split(), ["27.0", "27.0"])
