"""Needs admb on the PATH, and SciPy. The two templates are those of the R package's tests."""

import gc
import os
import pickle
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
import unittest
import warnings
from pathlib import Path

import admbcl
import numpy as np
from numpy.testing import assert_allclose
from scipy.optimize import minimize

R_PACKAGE = Path(__file__).resolve().parents[2] / "r"
FOLDER = Path(tempfile.mkdtemp(suffix=" my models (it's $HOME)"))
LOG_CATCH = np.loadtxt(R_PACKAGE / "inst/extdata/survey.dat", skiprows=6)
PROBE_DATA = {
    "title": "a b",
    "n": 3,
    "weight": 2.0,
    "centre": [1, 2, 3],
    "lengths": np.array([2, 3]),
    "ragged": [[1, 2], np.array([30, 40, 50])],
    "cube": np.asfortranarray(np.arange(12).reshape(2, 3, 2) / 8),
}
needs_proc = unittest.skipUnless(Path("/proc/self/cwd").exists(), "processes are found through /proc")


def setUpModule():
    unittest.addModuleCleanup(shutil.rmtree, FOLDER)
    for file in ("tests/testthat/probe.tpl", "inst/extdata/survey.tpl", "inst/extdata/survey.dat"):
        shutil.copy(R_PACKAGE / file, FOLDER)


def probe(changes=None, **options):
    return admbcl.Model(FOLDER / "probe.tpl", {**PROBE_DATA, **(changes or {})}, **options)


def survey(data=None, **options):
    return admbcl.Model(FOLDER / "survey.tpl", data, **options)


def mixed_model():
    """With the years integrated out, this balanced design has its maximum likelihood in closed form."""
    years, tows = LOG_CATCH.shape
    design = np.column_stack([np.ones(years), np.arange(years)])
    line, squares, *_ = np.linalg.lstsq(design, LOG_CATCH.mean(axis=1), rcond=None)
    within, of_mean = LOG_CATCH.var(axis=1, ddof=1).mean(), squares[0] / years
    objective = years / 2 * (tows * (1 + np.log(2 * np.pi)) + (tows - 1) * np.log(within) + np.log(tows * of_mean))
    estimates = [*line, np.sqrt(within), np.log(of_mean - within / tows) / 2]
    return estimates, of_mean * np.linalg.inv(design.T @ design), objective


def processes_in(folder):
    found = []
    for link in Path("/proc").glob("[0-9]*/cwd"):
        try:
            if os.readlink(link).startswith(str(folder)):
                found.append(link.parent.name)
        except OSError:
            continue
    return found


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return bool(condition())


class Functions(unittest.TestCase):
    def test_derivatives_are_those_of_the_formula_whatever_the_model_prints(self):
        with probe() as m:
            x = [0.5, -1, 2]
            self.assertEqual(m.names, ["x[1]", "x[2]", "x[3]"])
            self.assertEqual(m.fn(x), 10.5)
            assert_allclose(m.gr(x), [0, -6, -1.75])
            assert_allclose(m.he(x), [[4, 0, 1], [0, 2, 0], [1, 0, 2.125]])
            self.assertEqual(m.fn([105, 0, 0]), np.inf)
            with self.assertRaisesRegex(ValueError, "estimates 3 parameters, and was given 2"):
                m.fn([1, 2])

    def test_data_and_reports_keep_their_order_and_their_declared_indices(self):
        with probe(start={"x": 4}) as m:
            self.assertEqual(m.report()["corner"], PROBE_DATA["cube"][1, 1, 0] + 50)
            data = m.report(names=["cube", "ragged"])
            assert_allclose(data["cube"], PROBE_DATA["cube"])
            self.assertEqual(data.indices["cube"], (range(0, 2), range(1, 4), range(5, 7)))
            self.assertEqual((data.at("cube", 0, 3, 6), data.at("ragged", 4, 2)), (5 / 8, 40))
            assert_allclose(m.natural(m.internal({"x[2]": 1})), [4, 1, 4])

    def test_bad_data_are_refused_by_name(self):
        for changes, message in [
            ({"centre": np.ones(4)}, "centre, with the indices 1:3, needs 3 values, and was given 4"),
            ({"cube": np.ones((3, 2, 2))}, "needs 2 by 3 by 2 values, and was given 3 by 2 by 2"),
            ({"centre": [1, None, 3]}, r"centre\(2\) is missing"),
            ({"centre": np.ma.masked_equal([1, 2, 3], 3)}, r"centre\(3\) is missing"),
            ({"title": 1}, "title needs text"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(admbcl.ModelError, message):
                probe(changes)
        with self.assertRaisesRegex(TypeError, "weight must hold real numbers"):
            probe({"weight": 1j})
        with self.assertWarnsRegex(admbcl.ModelWarning, "not used.*spare"):
            probe({"spare": 1})

    def test_scipy_reaches_the_programs_own_optimum(self):
        with survey() as m:
            fit = m.fit()
            best = minimize(m.fn, m.par, jac=m.gr)
            # The handle's objective has the penalty of the bounds, which is below 1e-6.
            self.assertAlmostEqual(best.fun, fit.objective, delta=1e-6)
            assert_allclose(m.natural(best.x), fit.values, atol=1e-4)

    def test_with_random_effects_both_reach_the_closed_form(self):
        estimates, covariance, objective = mixed_model()
        with survey(random="year_dev", free="log_year_sd") as m:
            for fit in (m.fit(), m.errors(minimize(m.fn_and_gr, m.par, jac=True).x)):
                self.assertAlmostEqual(fit.aic, 2 * objective + 8, delta=1e-6)
                assert_allclose(fit.values, estimates, atol=1e-4)
                assert_allclose(fit.covariance[:2, :2], covariance, rtol=1e-4)
                assert_allclose(np.sqrt(np.diag(fit.covariance)), fit.se)
                biomass = fit.estimates["value"][fit.estimates["name"] == "biomass"]
                assert_allclose(fit.report("biomass")["biomass"], biomass, rtol=1e-7)
                self.assertRegex(fit.summary(), r"year_dev\[2011\] +random")


class Analyses(unittest.TestCase):
    def test_a_saved_fit_starts_another_model(self):
        with survey(free="year_dev") as m:
            fit = m.fit()
            self.assertEqual(list(fit.report(["trend", "biomass"])), list(fit.report("trend", "biomass")))
        saved = pickle.loads(pickle.dumps(fit))
        self.assertEqual(saved.summary(), fit.summary())
        with survey(free="year_dev", start=dict(zip(saved.names, saved.values))) as m:
            assert_allclose(m.par, saved.par, atol=1e-9)
        with self.assertRaisesRegex(admbcl.ModelError, "open it again"):
            saved.report()

    def test_a_misspelt_flag_is_a_warning(self):
        with survey() as m, self.assertWarnsRegex(admbcl.ModelWarning, "did you mean -fix"):
            m.fit(flags="-fixx trend=0")

    def test_corrected_values_are_a_column(self):
        with survey(random="year_dev", free="log_year_sd") as m:
            table = m.fit(flags="-biascorrect").estimates
        *_, tow_sd, log_year_sd = mixed_model()[0]
        variance = 1 / (LOG_CATCH.shape[1] / tow_sd**2 + np.exp(-2 * log_year_sd))  # Of an effect, given the data.
        rows = table["name"] == "biomass"
        assert_allclose(table["corrected"][rows] / table["value"][rows], 1 + variance / 2, rtol=1e-5)

    def test_a_review_of_data_by_name_agrees_with_least_squares(self):
        y, year = LOG_CATCH + 1, np.indices(LOG_CATCH.shape)[0]
        data = {"peel": 0, "first": 2011, "latest": 2022, "tows": 5, "log_catch": y}
        with survey(data, fix={"year_dev": None, "tow_sd": 0.5}) as m:
            table = m.scenarios({'no trend, "flat"': "-fix trend=0"}, track="level")
            self.assertEqual(table["scenario"][1], 'no trend, "flat"')
            self.assertAlmostEqual(table["level"][1], y.mean(), delta=1e-5)

            profile = m.profile("trend", (-0.1, 0, 0.05))
            squares = [y.size * np.var(y - trend * year) for trend in profile["value"]]
            assert_allclose(np.diff(profile["objective"]), np.diff(squares) / 0.5, rtol=1e-6)

            peeled = np.polyfit(year[:-1].ravel(), y[:-1].ravel(), 1)
            assert_allclose(m.retro("peel", 1, track=["trend", "biomass"]).peels["trend"][1], peeled[0], rtol=1e-4)
            line = np.polyfit(year.ravel(), y.ravel(), 1)
            assert_allclose(m.residuals()["residual"], (y - np.polyval(line, year)).ravel() / 0.5, atol=1e-4)
            simulation = m.simulate(2, track="trend")
            assert_allclose(simulation["truth"][simulation["name"] == "trend"], line[0], rtol=1e-4)

    def test_draws_are_by_chain_draw_and_declared_index(self):
        with survey(random="year_dev", fix={"tow_sd": 0.4}) as m, warnings.catch_warnings():
            warnings.simplefilter("ignore", admbcl.ModelWarning)
            draws = m.sample(300, warmup=200, chains=2, seed=1)
        self.assertEqual((draws["trend"].shape, draws.sample_stats["diverging"].shape), ((2, 300), (2, 300)))
        self.assertEqual(draws.coords[draws.dims["biomass"][0]], list(range(2011, 2023)))
        line = draws["level"][..., None] + draws["trend"][..., None] * np.arange(12)
        assert_allclose(np.log(draws["biomass"]), line + draws["year_dev"])


class Processes(unittest.TestCase):
    def test_two_models_live_side_by_side(self):
        with probe() as one, probe({"centre": [0, 0, 1]}) as other:
            self.assertEqual([one.fn(), other.fn(), one.fn()], [14, 1, 14])
            assert_allclose(other.fit().values, [0, 0, 1], atol=1e-4)
        self.assertEqual(list(FOLDER.glob("*.par")), [])

    def test_a_crash_is_an_ordinary_error_and_the_model_goes_on(self):
        with probe() as m:
            for x, message in [(101, "(?s)exit status 3.*has collapsed"), (102, "crashed|exit"), (104, "probe.tpl:")]:
                with self.assertRaisesRegex(admbcl.ModelError, message):
                    m.fn([x, 0, 0])
            self.assertEqual(m.fn(), 14)

    @needs_proc
    def test_ctrl_c_stops_a_model_that_hangs_and_nothing_is_left_behind(self):
        def interrupt(pattern):
            wait_until(lambda: list(m.folder.glob(pattern)))
            os.kill(os.getpid(), signal.SIGINT)

        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        m = probe(start={"x": 103})
        self.assertEqual(len(processes_in(m.folder)), 1)
        for kind, work in (("session", m.fn), ("fit", m.fit)):
            with self.assertRaises(KeyboardInterrupt):
                threading.Thread(target=interrupt, args=[f"{kind}*/hanging"]).start()
                work()
            self.assertEqual(processes_in(m.folder), [])
        self.assertEqual(m.fn([0, 0, 0]), 14)
        m.close()
        self.assertEqual((processes_in(m.folder), m.folder.exists()), ([], False))

        folder = probe().folder
        gc.collect()
        self.assertEqual((processes_in(folder), folder.exists()), ([], False))

    @needs_proc
    def test_a_model_that_hangs_ends_when_python_is_killed(self):
        data = {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in PROBE_DATA.items()}
        data["ragged"] = [1, 2, 3, 4, 5]
        for work in ("fn", "fit"):
            folder = FOLDER / work
            script = f"m = admbcl.Model(sys.argv[1], {data}, start={{'x': 103}}, folder=sys.argv[2]); m.{work}()"
            command = [sys.executable, "-c", "import admbcl, sys; " + script, FOLDER / "probe.tpl", folder]
            with subprocess.Popen(command) as python:
                self.assertTrue(wait_until(lambda folder=folder: list(folder.glob("*/hanging"))))
                python.kill()
            self.assertTrue(wait_until(lambda folder=folder: not processes_in(folder)))

    def test_a_template_is_built_again_when_what_it_includes_has_changed(self):
        survey().close()
        folder = FOLDER / "changed"
        folder.mkdir()
        (folder / "survey.tpl").write_text('GLOBALS_SECTION\n  #include "extra.h"\nDATA_SECTION\n  init_nothing n\n')
        (folder / "extra.h").touch()
        program = Path(shutil.copy(shutil.which("survey", path=FOLDER), folder))
        with admbcl.Model(folder / "survey.tpl", inputs=FOLDER) as m:
            self.assertEqual(len(m.names), 15)
        os.utime(folder / "extra.h", (0, program.stat().st_mtime + 1))
        with self.assertRaisesRegex(admbcl.ModelError, "(?s)cannot build.*survey.tpl:4"):
            admbcl.Model(folder / "survey.tpl")
