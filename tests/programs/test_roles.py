"""-fix, -free, -tie, -random and -sdreport. Expected values are least squares, worked out here."""

import csv
import json
import math
import struct

from harness import ProgramTest

# Every element is measured once, with an error of 1/2, so it is estimated by its datum and a tie by their mean.
EVERY_KIND = """
GLOBALS_SECTION
  #include <fstream>
DATA_SECTION
  init_int counts_itself
  ivector lengths(1,2)
  !! lengths(1) = 2; lengths(2) = 3;
  vector low(1,3)
  vector high(1,3)
  ivector phases(1,3)
  !! low.fill("{-5,-1,-9}"); high.fill("{5,9,3}"); phases.fill("{2,-1,2}");
  matrix rows(1,18,1,19)
  !! if (counts_itself) set_covariance_matrix(rows);
PARAMETER_SECTION
  init_number first(1)
  init_bounded_vector level(3,5,-10,10,2)
  init_matrix grid(1990,1991,1,2,2)
  init_bounded_number_vector list(1,3,low,high,phases)
  init_vector_vector ragged(1,2,1,lengths,-1)
  init_bounded_dev_vector devs(1,4,-10,10,2)
  vector doubled(3,5)
  likeprof_number total
  sdreport_number last
  objective_function_value nll
PRELIMINARY_CALCS_SECTION
  first = 7;
PROCEDURE_SECTION
  nll = 2*square(first - 1);
  for (int i=3; i<=5; i++) nll += 2*square(level(i) - i);
  for (int y=1990; y<=1991; y++) for (int j=1; j<=2; j++) nll += 2*square(grid(y,j) - (y - 1990) - 0.1*j);
  for (int i=1; i<=3; i++) nll += 2*square(list(i) - 0.5*i);
  for (int i=1; i<=2; i++) for (int j=1; j<=lengths(i); j++) if (active(ragged(i))) nll += 2*square(ragged(i,j) - i*j);
  for (int i=1; i<=4; i++) nll += 2*square(devs(i) - i);
  if (counts_itself == 2 && !active(first)) first = 3;
  doubled = 2*level;
  total = sum(level);
  last = 3*first;
  if (mceval_phase()) { ofstream out("levels.txt", ios::app); out << level << endl; }
REPORT_SECTION
  report << active(first) << " " << active(list(2)) << " ";
  report << list(2).get_phase_start() << " " << gradients.size() << endl;
FINAL_SECTION
  ofstream out("rows.txt");
  out << rows << endl;
"""


class EveryKind(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build("kinds", EVERY_KIND)

    def fit(self, *flags, counts_itself=0, status=0):
        self.write("kinds.dat", f"{counts_itself}\n")
        return self.call("kinds", "-nox", "-crit", "1e-8", *flags, status=status)

    def values(self, name):
        return [float(word) for word in self.read("kinds.par").split(f"# {name}:\n")[1].split("#")[0].split()]

    def errors(self, name):
        rows = [line.split() for line in self.read("kinds.std").splitlines()[1:]]
        return [float(row[3]) for row in rows if row[1] == name]

    def assert_near(self, found, expected, places=4):
        self.assertEqual(len(found), len(expected))
        for one, other in zip(found, expected):
            self.assertAlmostEqual(one, other, places)

    def test_elements_of_each_kind_are_fixed_and_freed(self):
        self.fit("-fix", "level(4)=-2,grid[,2]=9", "--fix", "list(1)", "-free", "'list(2),ragged(2,", "2:)'")
        self.assert_near(self.values("level"), [3, -2, 5])
        self.assert_near(self.values("grid"), [0.1, 9, 1.1, 9])
        self.assert_near([self.values(f"list[{i}]")[0] for i in (1, 2, 3)], [0, 1, 1.5])
        self.assert_near(self.values("ragged[1]") + self.values("ragged[2]"), [0, 0, 0, 4, 6])
        self.assert_near(self.errors("level") + self.errors("ragged[2]"), [0.5] * 4)
        self.assertEqual(self.errors("list[1]"), [])

    def test_a_fixed_value_wins_and_may_empty_a_phase(self):
        self.fit()
        self.write("start.pin", self.read("kinds.par"))
        self.fit("-fix", "first=2.5", "-ainp", "start.pin")
        self.assertEqual(self.values("first"), [2.5])
        self.assertEqual(self.estimates("kinds")["last"], (7.5, 0))
        self.fit("-fix", "first")
        self.assertEqual(self.values("first"), [7])

    def test_everything_can_be_fixed(self):
        self.fit("-fix", "first=0,level=4,grid=0,list=1,devs=0", "-json", "-html")
        squares = 1 + 2 + (0.01 + 0.04 + 1.21 + 1.44) + 0.5 + 30
        self.assertAlmostEqual(self.objective("kinds"), 2 * squares, 8)

    def test_a_tie_spans_objects_phases_and_bounds(self):
        self.fit("-tie", "first,list(2)", "-tie", "list(3),list(2)", "-tie", "level(3:4)", "-json")
        self.assert_near(self.values("first") + self.values("list[2]") + self.values("list[3]"), [3.5 / 3] * 3)
        self.assert_near(self.values("level"), [3.5, 3.5, 5])
        found = json.loads(self.read("kinds.json"))
        shared = next(each for each in found["parameters"] if each["name"] in ("list[2]", "list[3]"))
        self.assertEqual((shared["lower_bound"], shared["upper_bound"], shared["phase"]), (-1, 3, 1))
        self.assertAlmostEqual(shared["se"], 0.5 / math.sqrt(3), 4)
        self.assertEqual(found["roles"][2], {"role": "tie", "elements": [{"selector": "level(3:4)", "value": None}]})

    def test_a_dev_vector_keeps_its_sum_of_zero(self):
        self.fit("-fix", "devs(1)=3")
        self.assert_near(self.values("devs"), [3, -2, -1, 0])
        self.fit("-tie", "devs(1:2)")
        self.assert_near(self.values("devs"), [-1, -1, 0.5, 1.5])

    def test_some_elements_are_integrated_out(self):
        self.fit()
        plain = self.objective("kinds")
        self.fit("-random", "level(4:5),grid(1991)", "-tie", "level(4:5)")
        # Each effect adds log(curvature / 2 pi) / 2, and the tie leaves two residuals of a half.
        added = math.log(8 / 2 / math.pi) / 2 + math.log(4 / 2 / math.pi) + 1
        self.assertAlmostEqual(self.objective("kinds"), plain + added, 4)
        self.assert_near(self.errors("level"), [0.5, 0.5 / math.sqrt(2)])
        self.assert_near(self.errors("total"), [math.sqrt(0.25 + 4 * 0.125)])

    def test_reported_elements_keep_their_indices(self):
        self.fit("-sdreport", "doubled(4:5),total,nll", "-json")
        derived = json.loads(self.read("kinds.json"))["derived"]
        self.assertEqual([each["name"] for each in derived], ["total", "last", "doubled[4]", "doubled[5]", "nll"])
        self.assert_near([derived[3]["value"], derived[3]["se"]], [10, 1])

    def test_reports_see_the_roles(self):
        self.fit("-fix", "first,level(4)", "-free", "list(2)")
        self.assertEqual(self.numbers("kinds.rep"), [0, 1, 2, 3 + 4 + 3 + 4])

    def test_a_model_that_counts_its_own_parameters_keeps_its_places(self):
        self.fit("-fix", "level(3)", "-free", "list(2)", "-random", "first", "-tie", "grid(1990)", counts_itself=1)
        self.assertEqual(self.numbers("kinds.rep"), [1, 0, 2, 14])
        rows = [[float(word) for word in line.split()] for line in self.read("rows.txt").splitlines()]
        tied = 0.5 / math.sqrt(2)
        self.assert_near([row[0] for row in rows[:10]], [0.5, 0, 0.5, 0.5, tied, tied, 0.5, 0.5, 0.5, 0.5])
        self.assert_near([rows[14][0], rows[15][0]], [math.sqrt(0.5), 1.5])
        self.assert_near([rows[15][1], rows[5][5], rows[14][3], rows[14][1]], [1, 1, math.sqrt(0.5), 0])

    def test_a_value_that_the_model_overwrites_is_refused(self):
        self.assertIn("cannot hold first at 2", self.fit("-fix", "first=2", counts_itself=2, status=1))

    def test_chains_profiles_and_replicates_follow_the_roles(self):
        roles = ["-fix", "level(3)=1", "-tie", "level(4:5)", "-random", "grid", "-free", "list(2)"]
        self.fit(*roles, "-lprof", "-mcmc2", "60", "-nuts", "-chains", "2", "-mcsave", "1", "-json")
        profile = json.loads(self.read("kinds.json"))["profiles"][0]
        half_width = 1.959964 * math.sqrt(0.5)
        self.assert_near(profile["limits"][1]["likelihood_ratio"], [10 - half_width, 10 + half_width], 2)
        self.assertEqual(struct.unpack("i", (self.folder / "kinds.psv").read_bytes()[:4]), (1 + 1 + 4 + 3 + 4,))
        self.fit(*roles, "-mceval")
        draws = [line.split() for line in self.read("levels.txt").splitlines()]
        self.assertTrue(all(draw[0] == "1" and draw[1] == draw[2] for draw in draws))
        self.assertGreater(len({draw[1] for draw in draws}), 10)

        self.fit(*roles, "-replicates", "2", "-jitter", "0.3")
        with open(self.folder / "kinds.replicates.csv", newline="") as file:
            self.assert_near([float(row["total"]) for row in csv.DictReader(file)], [10] * 3)

    def test_names_are_listed_and_nothing_is_fitted(self):
        (self.folder / "kinds.par").unlink(missing_ok=True)
        lines = [" ".join(line.split()) for line in self.fit("-names", "-fix", "level(4)=2").splitlines()]
        for line in ["level 3:5 -10 to 10 2 by element:", "level(4) -1 2 fixed", "grid 1990:1991,1:2 2 estimated"]:
            self.assertIn(line, lines)
        for line in ["list[2] number -1 to 9 -1 4 fixed", "doubled 3:5 variable", "counts_itself number 0 data"]:
            self.assertIn(line, lines)
        self.assertFalse((self.folder / "kinds.par").exists())

    def test_mistakes_are_refused_before_the_fit(self):
        for flags, message in [
            (["-fix", "Levels"], "the nearest name is level"),
            (["-fix", "level(2)"], "runs from 3 to 5, and has no 2"),
            (["-fix", "level(5:3)"], "from low to high"),
            (["-fix", "level(3,4)"], "level takes 1 index"),
            (["-fix", "first(1)"], "takes no index"),
            (["-free", "ragged(1,3)"], "runs from 1 to 2, and has no 3"),
            (["-fix", "level(99999999999)"], "expected a whole number"),
            (["-fix", "level(4"], "closing bracket"),
            (["-fix", "first=0,5"], "a decimal takes a point"),
            (["-fix", "first=nan"], "not a finite number"),
            (["-fix", "list=4"], "bounds of list[3], -9 and 3"),
            (["-fix"], "needs the name"),
            (["-free", "first=1"], "only -fix takes a value"),
            (["-random", "doubled"], "computed by the model"),
            (["-sdreport", "lengths"], "is data"),
            (["-tie", "first"], "two elements or more"),
            (["-tie", "first,devs(1)"], "only to one another"),
        ]:
            with self.subTest(flags):
                printed = self.fit(*flags, status=1)
                self.assertIn(message, printed)
                self.assertNotIn("Starting optimization", printed)


OWN_FLAGS = """
DATA_SECTION
  number target
  !! int at = option_match(ad_comm::argc, ad_comm::argv, "-fix");
  !! target = at > -1 ? atof(ad_comm::argv[at + 1]) : 1;
PARAMETER_SECTION
  init_number a
  init_number b
  objective_function_value nll
PROCEDURE_SECTION
  nll = square(a - target) + square(b - 1);  // "-tie" is no flag of this model.
FINAL_SECTION
  cout << "random at " << option_match(ad_comm::argc, ad_comm::argv, "-random") << endl;
"""


class OwnFlags(ProgramTest):
    def test_a_flag_that_the_model_reads_stays_the_models(self):
        self.build("own", OWN_FLAGS)
        printed = self.call("own", "-random", "b", "-fix", "3")
        self.assertIn("random at 1", printed)
        self.assertNotIn("warning", printed)
        self.assertEqual([round(value, 5) for value in self.numbers("own.par")], [3, 1])
        self.assertAlmostEqual(self.objective("own"), 0)

        self.call("own", "-fix", "3", "--fix", "b=2")
        self.assertEqual([round(value, 5) for value in self.numbers("own.par")], [3, 2])
        self.call("own", "-fix", "3", "-tie", "a,b")
        self.assertEqual([round(value, 5) for value in self.numbers("own.par")], [2, 2])
