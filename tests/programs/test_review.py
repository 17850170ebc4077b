"""Profiles by component, scenarios, peels, -set, -csv and -echo. Expected values are least squares, worked out here."""

import csv
import html
import json
import math
import os
import re
import shutil
import signal
import statistics
import subprocess
import unittest

from harness import BIN, ProgramTest, needs_browser, needs_signals

MARKUP = "=</script><img src=x onerror=alert(1)>"
YEARS = range(2011, 2019)
FIRST = [10.2, 9.1, 11.0, 9.8, 10.5, 12.9, 13.4, 14.8]
SECOND = [8.1, 8.9, 8.4, 9.0]
DATA = f"# years peeled\n0\n# first survey\n{' '.join(map(str, FIRST[:5]))}\n{' '.join(map(str, FIRST[5:]))}\n"
DATA += f"# second survey\n{' '.join(map(str, SECOND))}\n"

TREND = """DATA_SECTION
  init_int peel
  init_vector first(2011,2018)
  init_vector second(1,4)
  number weight
 !! weight = 1;
  int last
 !! last = 2018 - abs(peel);
  int crashes_above
 !! if (peel > 5) { cerr << "error: too few years" << endl; ad_exit(1); }
PARAMETER_SECTION
  init_bounded_number level(0,50)
  init_number slope
  init_vector noise(1,2,-1)
  vector stock(2011,last)
  matrix forecast(2011,2020,1,2)
  number like_first
  sdreport_number ahead
  objective_function_value nll
PROCEDURE_SECTION
  if (crashes_above > 0 && level > crashes_above && level < crashes_above + 1) ad_exit(1);
  for (int y = 2011; y <= 2020; y++) for (int j = 1; j <= 2; j++) forecast(y,j) = j*(level + slope*(y - 2011));
  for (int y = 2011; y <= last; y++) stock(y) = forecast(y,1);
  like_first = 0.5*norm2(first(2011,last) - stock);
  dvariable like_second = weight*0.5*norm2(second - level - noise(1));
  nll = like_first + like_second;
  nll += 0.5*norm2(noise);
  ahead = sd_phase() ? level + 10*slope : dvariable(0);
"""


def line_fit(peel=0, weight=1):
    """The level, the slope, and their covariance."""
    rows = [(t, y, 1) for t, y in enumerate(FIRST[: 8 - peel])] + [(0, y, weight) for y in SECOND]
    n, st, stt = (sum(w * t**k for t, _, w in rows) for k in range(3))
    sy, sty = (sum(w * y * t**k for t, y, w in rows) for k in range(2))
    det = n * stt - st * st
    return (stt * sy - st * sty) / det, (n * sty - st * sy) / det, (stt / det, -st / det, n / det)


class Trend(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.build("trend", TREND)

    def setUp(self):
        self.write("trend.dat", DATA)

    def fit(self, *flags, status=0):
        return self.call("trend", "-nox", "-crit", "1e-7", *flags, status=status)

    def table(self, name):
        with open(self.folder / f"trend.{name}.csv", newline="") as file:
            return list(csv.DictReader(file))

    def test_the_parts_of_a_profile_are_the_lines_of_the_objective(self):
        self.fit("-lprof", "level=10:7:0.25")
        rows = self.table("profile")
        self.assertEqual([float(row["value"]) for row in rows], [7 + i / 4 for i in range(13)])
        self.assertEqual(list(rows[0])[4:], ["line_24", "line_25"])
        for row in rows:
            level = float(row["value"])
            slope = sum(t * (y - level) for t, y in enumerate(FIRST)) / 140
            self.assertAlmostEqual(
                float(row["line_24"]), sum((y - level - slope * t) ** 2 for t, y in enumerate(FIRST)) / 2
            )
            self.assertAlmostEqual(float(row["line_25"]), sum((y - level) ** 2 for y in SECOND) / 2)

    def test_any_variable_is_profiled_with_or_without_effects(self):
        """In a linear normal model the profile rises by z^2 / 2."""
        for roles in ([], ["-random", "noise", "-free", "noise"]):
            self.fit("-lprof", "ahead,slope", "-lprof", "level", *roles)
            estimates, rows = self.estimates("trend"), self.table("profile")
            self.assertEqual(len(rows), 39)
            for i, row in enumerate(rows):
                value, error = estimates[row["name"]]
                self.assertAlmostEqual((float(row["value"]) - value) / error, i % 13 / 2 - 3, 2)
                self.assertAlmostEqual(float(row["objective"]) - self.objective("trend"), (i % 13 / 2 - 3) ** 2 / 2, 3)
                self.assertAlmostEqual(sum(float(cell) for cell in list(row.values())[4:]), float(row["objective"]), 3)

    def test_the_profile_of_an_effect_has_the_width_of_its_standard_error(self):
        self.fit("-random", "noise", "-free", "noise", "-lprof", "noise(1)")
        rises = [float(row["objective"]) - self.objective("trend") for row in self.table("profile")]
        for i, rise in enumerate(rises):
            self.assertAlmostEqual(rise, (i / 2 - 3) ** 2 / 2, 3)

    def test_a_peel_takes_its_starting_values_by_name(self):
        template = TREND.replace("  init_vector noise", "  init_vector yearly(2011,last,-1)\n  init_vector noise")
        self.build("pinned", template + "REPORT_SECTION\n  forecast(2011,1) = -level;\n")
        self.write("pinned.dat", DATA)
        self.write("pinned.pin", "9 1\n11 12 13 14 15 16 17 18\n0.25 0.5\n")
        self.call("pinned", "-retro", "peel=2", "-lprof", "level=8:9:1", "-track", "stock,noise,forecast(2011,1)")
        with open(self.folder / "pinned.retro.csv", newline="") as file:
            self.assertEqual(
                [(row["noise[1]"], row["noise[2]"]) for row in csv.DictReader(file)], [("0.25", "0.5")] * 3
            )
        # What REPORT_SECTION computes is there at each point of a profile.
        self.assertAlmostEqual(float(self.read("pinned.profile.csv").splitlines()[1].split(",")[-1]), -8)

    def test_a_profile_keeps_the_points_before_a_crash(self):
        printed = self.fit("-lprof", "level=9:13:1", "-set", "crashes_above=0", "-track", "ahead")
        self.assertNotIn("warning", printed)
        self.assertNotEqual(self.table("profile")[0]["ahead"], "0")
        printed = self.fit("-lprof", "level=1.5:4.5:1", "-set", "crashes_above=2", "-ainp", self.start_near_estimate())
        self.assertIn("no fit could hold level at 1.5, 2.5", printed)
        self.assertEqual([row["objective"] == "NA" for row in self.table("profile")], [True, True, False, False])

    def start_near_estimate(self):
        self.write("near.pin", "8.73 0.76 0 0")
        return "near.pin"

    def test_scenarios_as_people_save_them(self):
        files = {
            "plain": "name,flags\nlight,-set second(1)=8.1,weight=0.1\n",
            "excel": '\ufeffName;Flags;\r\nlight;"\'-set weight=0.1";\r\n;;\r\n',
            "r": '"","name","flags","note"\n"1","light","-set \'weight = 0.1\'","a, b"\n',
            "typed": "# sensitivities\r light , -set\u00a0weight=0.1 \r",
        }
        for kind, text in files.items():
            with self.subTest(kind):
                (self.folder / "runs.csv").write_bytes(text.replace(";Flags;", ";Flags").encode())
                self.fit("-scenarios", "runs.csv", "-track", "slope")
                base, light = self.table("scenarios")
                self.assertEqual(light["scenario"], "light")
                self.assertAlmostEqual(float(base["slope"]), line_fit()[1], 5)
                self.assertAlmostEqual(float(light["slope"]), line_fit(weight=0.1)[1], 5)

    def test_scenarios_survive_failures_and_are_done_once(self):
        self.write("other.dat", DATA.replace("\n0\n", "\n2\n"))
        self.write("runs.csv", f"name,flags\nbad,-set peel=7\n{MARKUP},-fixx slope\n../up,-ind other.dat\n")
        printed = self.fit("-scenarios", "runs.csv", "-json")
        self.assertIn("too few years", printed)
        self.assertIn(f"runs.csv:3: warning: in {MARKUP}: the flag -fixx had no effect", printed)
        rows = self.table("scenarios")
        self.assertEqual([row["scenario"] for row in rows], ["base", "bad", "'" + MARKUP, "../up"])
        self.assertEqual(rows[1]["ahead"], "NA")
        level, slope, _ = line_fit(peel=2)
        self.assertAlmostEqual(float(rows[3]["ahead"]), level + 10 * slope, 4)
        self.assertEqual(json.loads(self.read("trend.json"))["verdict"]["level"], "doubtful")
        self.assertFalse((self.folder / "up").exists())

        self.assertIn("2 are done already", self.fit("-scenarios", "runs.csv", "-csv"))
        self.write("other.dat", DATA)
        self.assertIn("1 are done already", self.fit("-scenarios", "runs.csv"))
        self.write("trend.dat", DATA.replace("8.1", "8.2"))
        self.assertIn("0 are done already", self.fit("-scenarios", "runs.csv"))

    @needs_signals
    def test_an_interruption_keeps_the_runs_that_have_ended(self):
        self.write("many.csv", "name,flags\n" + "".join(f"run{i},-fix slope={i}\n" for i in range(100)))
        command = [self.folder / "trend", "-scenarios", "many.csv", "-threads", "1"]
        with subprocess.Popen(
            command, cwd=self.folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as run:
            next(line for line in run.stdout if "have ended" in line)
            run.send_signal(signal.SIGINT)
            self.assertIn("the same command does the rest", run.stdout.read())
        done = int(re.search(r"(\d+) are done already", self.call("trend", "-scenarios", "many.csv"))[1])
        self.assertIn(done, range(10, 100))
        self.assertNotIn("NA", self.read("trend.scenarios.csv"))

    def test_mohns_rho(self):
        def stock(peel, year):
            level, slope, _ = line_fit(peel)
            return level + slope * (year - 2011)

        rho = statistics.fmean(stock(peel, 2018 - peel) / stock(0, 2018 - peel) - 1 for peel in range(1, 6))
        self.fit("-retro", "peel=-5", "-last_year", "2018", "-track", "forecast,stock(2012:2018)")
        self.assertEqual([row["name"] for row in self.table("rho")], ["forecast[,1]", "forecast[,2]", "stock"])
        for row in self.table("rho"):
            self.assertAlmostEqual(float(row["rho"]), rho, 6)

        # The last two peels fail, and an array that keeps its length has no last year of its own.
        self.fit("-retro", "peel=7", "-track", "stock,forecast")
        (row,) = self.table("rho")
        self.assertEqual((row["name"], row["peels"]), ("stock", "5"))
        self.assertAlmostEqual(float(row["rho"]), rho, 6)
        self.assertIn("-last_year", self.fit("-retro", "peel=1", "-track", "forecast"))
        self.assertIn("left out no data", self.fit("-retro", "weight=1", "-track", "stock"))

    @unittest.skipUnless(shutil.which("mpirun") and (BIN.parent / "lib/libadmb-mpi.so").exists(), "built without MPI")
    def test_two_ranks_give_the_results_of_one(self):
        flags = ["-retro", "peel=4", "-track", "stock"]
        self.call("trend", *flags)
        alone = self.read("trend.retro.csv")
        shutil.rmtree(self.folder / "trend.peels")
        settings = dict.fromkeys(
            ["OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "OMPI_MCA_rmaps_base_oversubscribe"], "1"
        )
        done = subprocess.run(
            ["mpirun", "-n", "2", "./trend", *flags],
            cwd=self.folder,
            env=os.environ | settings,
            capture_output=True,
            text=True,
            timeout=300,
        )
        self.assertEqual((done.stdout.count("Finished running"), "warning" in done.stderr), (1, False), done.stderr)
        self.assertEqual(self.read("trend.retro.csv"), alone)

    def test_the_tidy_table(self):
        self.fit(
            "-csv", "-track", "forecast(2012),ahead", "-free", "noise", "-fix", "noise(1)=0", "-random", "noise(2)"
        )
        rows = [(row["name"], row["index1"], row["index2"], row["role"]) for row in self.table("estimates")]
        expected = [
            ("level", "NA", "NA", "estimated"),
            ("slope", "NA", "NA", "estimated"),
            ("noise", "1", "NA", "fixed"),
        ]
        expected += [("noise", "2", "NA", "random"), ("ahead", "NA", "NA", "sdreport")]
        self.assertEqual(rows, expected + [("forecast", "2012", j, "tracked") for j in "12"])
        _, slope, (_, _, variance) = line_fit()
        table = self.table("estimates")
        self.assertAlmostEqual(float(table[1]["upper95"]), slope + 1.959964 * math.sqrt(variance), 4)
        self.assertAlmostEqual(float(table[3]["se"]), 1, 5)

    def test_echo_and_set(self):
        printed = self.fit("-echo", "-set", "weight=0.1,first(2018)=14.8")
        self.assertIn("trend.dat:2: peel = 0   after # years peeled\n", printed)
        self.assertIn("trend.dat:4-5: first(2011:2018) = 10.2 ... 14.8   after # first survey\n", printed)
        self.assertIn("trend.tpl:7: warning: the template's code has changed weight", printed)
        self.assertAlmostEqual(self.estimates("trend")["slope"][0], line_fit(weight=0.1)[1], 4)

    def test_mistakes_are_refused_before_the_fit(self):
        for name, text in [("twice", "a,-nox\nA,-nox"), ("dash", "a,\u2013fix slope"), ("nested", "a,-retro peel=1")]:
            (self.folder / f"{name}.csv").write_text(f"name,flags\n{text}\n", encoding="utf-8")
        for flags, message in [
            (["-set", "pel=1"], "the nearest name is peel"),
            (["-set", "peel=0.5"], "holds integers"),
            (["-set", "peel"], "give it a value"),
            (["-set", "first(2019)=1"], "has no 2019"),
            (["-set", "level=1"], "-fix gives it a value"),
            (["-track", "x*"], "no variable"),
            (["-track", "first"], "is data"),
            (["-lprof", "level=-1:1:1"], "beyond the bounds"),
            (["-lprof", "level=1:2"], "FROM:TO:STEP"),
            (["-lprof", "level=1:2:5"], "not a number of points"),
            (["-lprof", "slope=0:1e9:1e-9"], "more than 10000 points"),
            (["-lprof", "noise"], "add -free noise"),
            (["-lprof", "like_first"], "no standard error"),
            (["-retro", "peel"], "number of peels"),
            (["-retro", "3"], "as in -retro peel=3"),
            (["-retro", "first=2"], "one number of DATA_SECTION"),
            (["-scenarios", "absent.csv"], "absent.csv"),
            (["-scenarios", "twice.csv"], "twice.csv:3: error: the name A is taken"),
            (["-scenarios", "dash.csv"], "plain dash"),
            (["-scenarios", "nested.csv"], "cannot have -retro"),
            (["-residuals", "-noest"], "need a fit"),
        ]:
            with self.subTest(flags):
                self.write("trend.json", "{}")
                printed = self.fit("-json", *flags, status=1)
                self.assertFalse((self.folder / "trend.json").exists())
                self.assertIn(message, printed)
                self.assertNotIn("Starting optimization", printed)

    def test_a_likelihood_by_hand_is_not_covered(self):
        printed = self.fit("-residuals", "-simulate", "2")
        self.assertIn("trend.tpl:24: not covered", printed)
        self.assertIn("nothing can be simulated", printed)


class Page(ProgramTest):
    @needs_browser
    def test_each_analysis_is_drawn(self):
        self.copy("models/stock")
        self.call("admb", "stock")
        self.write("runs.csv", f"name,flags\n{MARKUP},-fix M\nbad,-fix M=9\n")
        flags = "-html -lprof M=0.15:0.25:0.05 -scenarios runs.csv -retro peel=2 -residuals -simulate 3 -fix steepness"
        self.call("stock", *flags.split())
        page = self.page("stock.html")
        sections = "verdict roles estimates series components scenarios retrospective residuals simulation"
        self.assertEqual(re.findall(r'<section id="(\w+)"', page)[:9], sections.split())
        self.assertIn(html.escape(MARKUP), page)
        self.assertIn("Mohn's rho", page)
        self.assertNotRegex(page, "NaN|undefined|<img")
