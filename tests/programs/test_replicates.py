"""Replicates, on the local cores and on MPI ranks."""

import csv
import json
import os
import shutil
import signal
import subprocess
import unittest

from harness import BIN, ProgramTest, needs_signals

HAS_MPI = shutil.which("mpirun") and (BIN.parent / "lib/libadmb-mpi.so").exists()

# x has a poor optimum near 1, where it starts, and a better one near -1.
MODEL = """
GLOBALS_SECTION
  #include <csignal>
  #include <unistd.h>
DATA_SECTION
  init_int n
  init_int resamples
  int failing
  !! ifstream("failing.txt") >> failing;
  !! ad_comm::change_datafile_name("data/y.dat");
  init_vector y(1,n)
 LOCAL_CALCS
  random_number_generator rng(replicate_seed());
  if (resamples && replicate_index() > 0) for (int i = 1; i <= n; ++i) y(i) += randn(rng);
  if (failing > 0 && replicate_index() == failing) { cout << "=1+1, \\"quoted\\"" << endl; ad_exit(3); }
  if (failing > 0 && replicate_index() == failing + 1) abort();
  const char* rank = getenv("OMPI_COMM_WORLD_RANK");
  ofstream("rank.txt") << (rank ? rank : "none");
  if (failing == -2 && replicate_index() == 2) ofstream("../../m.dat") << "3 0";
  if (failing == -1 && rank && rank[0] == '1') { kill(getppid(), SIGSTOP); ad_exit(0); }  // The rank freezes.
 END_CALCS
INITIALIZATION_SECTION
  x 0.8
PARAMETER_SECTION
  init_bounded_number x(-2,2)
  init_number centre
  sdreport_number mean_y
  objective_function_value f
PROCEDURE_SECTION
  f = 10.0*square(x*x - 1.0) + x + 0.5*norm2(y - centre);
  mean_y = mean(y);
"""


class Replicates(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        (cls.folder / "data").mkdir()
        cls.write("data/y.dat", "1 2 3 6")
        cls.build("m", MODEL)

    def setUp(self):
        for folder in self.folder.glob("m.replicates*/"):
            shutil.rmtree(folder)
        self.write("m.dat", "4 0")
        self.write("failing.txt", "0")

    def table(self):
        return list(csv.DictReader(self.read("m.replicates.csv").splitlines()))

    def test_each_has_its_own_seed_and_folder(self):
        self.write("m.dat", "4 1")
        self.assertIn("No better optimum was found", self.call("m", "-replicates", "5"))
        rows = self.table()
        self.assertEqual([row["replicate"] for row in rows], list("012345"))
        self.assertEqual(len({row["mean_y"] for row in rows}), 6)
        for row in rows[1:]:
            self.assertAlmostEqual(float(row["centre"]), float(row["mean_y"]), places=4)
            self.assertAlmostEqual(float(row["se_centre"]), 0.5)
            self.assertEqual((row["status"], row["optimum"]), ("converged", "other objective"))
        self.assertAlmostEqual(self.objective("m.replicates/0004/m"), float(rows[4]["objective"]))
        self.assertFalse((self.folder / "m.replicates/0004/m.dat").exists())
        self.call("m", "-replicate", "4")
        self.assertEqual(self.read("m.par"), self.read("m.replicates/0004/m.par"))

    def test_jitter_finds_a_better_optimum(self):
        printed = self.call("m", "-replicates", "12", "-jitter", "0.6")
        rows = self.table()[1:]
        self.assertEqual({(row["optimum"], float(row["x"]) < 0) for row in rows}, {("better", True), ("same", False)})
        self.assertIn("made with another -jitter", self.call("m", "-replicates", "12", "-jitter", "0.1", status=1))
        self.assertEqual(self.table()[1:], rows)
        self.assertIn("warning: a better optimum was found", printed)
        self.call("m", "-binp", printed.split("-binp ")[1].split()[0])
        self.assertLess(self.estimates("m")["x"][0], -1)

    def test_failures_stop_no_other_and_a_rerun_does_only_what_is_missing(self):
        self.write("failing.txt", "2")
        self.assertIn("warning: replicate 2 failed", self.call("m", "-replicates", "4"))
        messages = {row["replicate"]: row["message"] for row in self.table() if row["status"] == "failed"}
        self.assertEqual(messages, {"2": 'exit status 3 after: =1+1, "quoted"', "3": "ended by signal 6"})
        self.write("m.replicates/0004/mine", "")
        self.write("failing.txt", "0")
        self.assertIn("Running 3 replicates", self.call("m", "-replicates", "5"))
        self.assertEqual([row["status"] for row in self.table()], ["converged"] * 6)
        self.assertTrue((self.folder / "m.replicates/0004/mine").exists())
        self.write("m.dat", "3 0")
        self.assertIn("its data may have changed", self.call("m", "-replicates", "5"))

    def test_replicates_of_other_data_are_set_aside(self):
        self.call("m", "-replicates", "2")
        first = self.read("m.replicates.csv")
        self.write("m.dat", "# Another comment.\n4\n0\n")
        self.assertIn("Running 0 replicates", self.call("m", "-replicates", "2"))
        self.write("m.dat", "4 1")  # This changes the replicates, and not the first fit.
        printed = self.call("m", "-replicates", "3")
        self.assertRegex(printed, r"(?s)input files are others.*m\.replicates\.old1.*Running 3 replicates")
        self.assertEqual(self.read("m.replicates.old1/m.replicates.csv"), first)
        self.assertEqual(len({row["mean_y"] for row in self.table()}), 4)

    def test_a_change_of_program_or_of_data_on_the_way_is_noticed(self):
        self.call("m", "-replicates", "1")
        with (self.folder / "m").open("ab") as program:
            program.write(b"As if it had been built anew.")
        self.assertIn("all are made anew", self.call("m", "-replicates", "1"))
        self.write("failing.txt", "-2")
        self.assertIn("an input file was changed", self.call("m", "-replicates", "3", "-threads", "1", status=1))
        self.assertEqual([file.parent.name for file in self.folder.glob("m.replicates/*/m.done")], ["0001"])

    @needs_signals
    def test_a_failure_is_seen_by_a_program_that_was_told_to_ignore_its_children(self):
        self.write("failing.txt", "1")
        self.call("m", "-replicates", "1", preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN))
        self.assertRegex(self.table()[1]["message"], "^exit status 3")

    def test_best_of_keeps_the_lowest_start(self):
        printed = self.call("m", "-best_of", "12", "-jitter", "0.6", "-json", "-mcmc", "100", "-chains", "2")
        starts = json.loads(self.read("m.json"))["starts"]
        self.assertEqual(
            [(start["minimiser"], start["jitter"]) for start in starts[:4]],
            [("standard", 0), ("admb", 0), ("standard", 0.6), ("admb", 0.6)],
        )
        # The roots of 40 x (x^2 - 1) + 1, and half the data's sum of squares.
        worse, better = (10 * (x * x - 1) ** 2 + x + 7 for x in (0.987257, -1.012273))
        self.assertAlmostEqual(starts[1]["objective"], worse, places=6)
        self.assertAlmostEqual(self.objective("m"), better, places=6)
        chosen = int(printed.split("repeats start ")[1].split(".")[0])
        self.assertAlmostEqual(starts[chosen - 1]["objective"], better, places=6)
        self.assertAlmostEqual(self.estimates("m")["centre"][1], 0.5)
        self.assertEqual(self.read("m.chains/2/m.par"), self.read("m.par"))

    def test_of_copies_that_cannot_share_the_work_only_one_runs(self):
        step = {"SLURM_STEP_ID": "0", "SLURM_NTASKS": "2", "SLURM_SUBMIT_DIR": str(self.folder)}
        (self.folder / "m.par").unlink(missing_ok=True)
        for flags in ([], ["-replicates", "2"]):
            self.assertRegex(self.call("m", *flags, env={**step, "SLURM_PROCID": "1"}), "^Copy 2 of 2 does nothing")
        self.assertFalse((self.folder / "m.par").exists())
        self.assertIn("srun --mpi=pmix", self.call("m", "-replicates", "2", env={**step, "SLURM_PROCID": "0"}))
        self.assertEqual(len(self.table()), 3)
        # A batch script runs once, and a copy that a script has taken to another folder has work of its own.
        for env in ({"SLURM_PROCID": "0", "SLURM_NTASKS": "8"}, {**step, "SLURM_PROCID": "1", "SLURM_SUBMIT_DIR": "/"}):
            printed = self.call("m", env=env)
            self.assertTrue("Finished running" in printed and "warning" not in printed, printed)

    def test_a_working_directory(self):
        (self.folder / "a $dir").mkdir()
        self.write("a $dir/m.dat", "2 0")
        self.call("m", "-wd", "a $dir", "-replicates", "1", "-mcmc", "50", "-chains", "2")
        self.assertEqual(self.estimates("a $dir/m.replicates/0001/m")["mean_y"][0], 1.5)
        self.assertTrue((self.folder / "a $dir/m.draws.csv").exists())

    def on_two_ranks(self, *flags, loses_a_rank=False):
        # These let Open MPI run in a container, as root, and on one core.
        settings = {
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
            "ADMB_RANK_TIMEOUT": "3" if loses_a_rank else "",
        }
        command = ["mpirun", "-n", "2", "./m", *flags]
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | settings, capture_output=True, text=True, timeout=300
        )
        self.assertEqual(done.stdout.count("Finished running model"), 1, done.stderr)
        self.assertTrue(done.returncode == 0 or loses_a_rank, done.stderr)
        return done.stderr

    @unittest.skipUnless(HAS_MPI, "built without MPI")
    def test_a_plain_fit_is_not_repeated_on_each_rank(self):
        self.assertIn("one fit cannot be shared", self.on_two_ranks())

    @unittest.skipUnless(HAS_MPI, "built without MPI")
    def test_the_job_of_a_dead_rank_goes_to_another(self):
        self.write("failing.txt", "-1")
        self.assertIn("rank 1 has not answered", self.on_two_ranks("-replicates", "3", loses_a_rank=True))
        self.assertEqual([row["status"] for row in self.table()], ["converged"] * 4)

    @unittest.skipUnless(HAS_MPI, "built without MPI")
    def test_two_ranks_give_the_results_of_one(self):
        self.write("m.dat", "4 1")
        self.write("failing.txt", "5")
        for flags, result, folders in (
            (["-replicates", "8", "-jitter", "0.5"], "m.replicates.csv", "m.replicates"),
            (["-mcmc", "400", "-nuts", "-chains", "3"], "m.draws.csv", "m.chains"),
        ):
            self.call("m", *flags, "-threads", "1")
            alone = self.read(result)
            shutil.rmtree(self.folder / folders)
            self.on_two_ranks(*flags)
            self.assertEqual(self.read(result), alone)
            self.assertEqual({file.read_text() for file in self.folder.glob(f"{folders}/*/rank.txt")}, {"0", "1"})
