import csv
import os
import shutil
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import Report, write_value_list
from ._flags import Names, flag_words, listed, number_flag, number_text, selector_flags, tie_flags
from ._process import PROGRAM_SUFFIX, build_if_changed, failure, run_to_end
from ._results import Draws, Fit, Retrospective, Run, Table
from ._session import Floats, Session, warn_of

PathName = str | os.PathLike[str]


class Model:
    """A model that runs as a child process, until it is closed or collected.

    Its functions take the internal values on which the program's own minimiser works. Those are a parameter's own
    values unless it has bounds or a scale factor, and `natural` and `internal` convert between the two.

    Each analysis fits the model in a new folder. It takes further `flags` of the program, and prints the program's
    progress if `quiet` is false. `track` names the variables to record, and a `*` there stands for any letters.

    Attributes:
        names: Of the estimated elements, such as "M" and "log_F[1990]".
        par: Their starting values, as internal values.
        effects: How many random effects are integrated out.
        folder: Where its runs are.
    """

    def __init__(
        self,
        model: PathName,
        data: Mapping[str, Any] | None = None,
        *,
        start: Mapping[str, Any] | None = None,
        random: Names = (),
        free: Names = (),
        fix: Names | Mapping[str, float | None] = (),
        tie: Names | Iterable[Names] = (),
        sdreport: Names = (),
        set: Mapping[str, float] | None = None,
        flags: Names = (),
        inputs: PathName | None = None,
        folder: PathName | None = None,
    ) -> None:
        """
        Args:
            model: A template, which is built if it has changed, or a program that admb-cl has built.
            data: The `init_` objects of DATA_SECTION by name, in place of the data file.
            start: Starting values of parameters by name.
            random, free, fix, tie, sdreport: Selectors for the roles of these names.
            set: New values for elements of DATA_SECTION.
            flags: Further flags of the program, for all its runs.
            inputs: The folder of the model's input files; by default that of `model`.
            folder: Where to keep the runs; by default a temporary folder, which goes when the model is closed.
        """
        path = Path(model).absolute()
        self.name = path.name
        self._session = session = Session(None if folder is None else Path(folder))
        self._close = weakref.finalize(self, session.close)
        self.folder = session.folder
        try:
            session.flags = [
                *flag_words(flags),
                *tie_flags(tie),
                "--inputs",
                str(Path(inputs or path.parent).absolute()),
            ]
            for role, selectors in (("random", random), ("free", free), ("fix", fix), ("sdreport", sdreport)):
                session.flags += selector_flags(role, selectors or ())
            session.flags += selector_flags("set", set or {})
            for kind, values in (("data", data), ("start", start)):
                if values is not None:
                    file = session.run_folder(kind) / f"{kind}.list"
                    write_value_list(values, file)
                    session.flags += [f"--{kind}_list", str(file)]
            session.executable = str(self._program_for(path))
            text, numbers = session.ask("describe")
        except BaseException:
            self.close()
            raise
        self.names = text.splitlines()
        self.par = numbers[: len(self.names)].copy()
        self.effects = int(numbers[-1])

    def _program_for(self, path: Path) -> Path:
        """A template's program is copied, so that a later build changes no model that is open."""
        found = next((file for file in (path, Path(f"{path}{PROGRAM_SUFFIX}")) if file.is_file()), None)
        if found is None:
            raise FileNotFoundError(f"there is no file {path}")
        if found.suffix.lower() != ".tpl":
            return found
        return Path(shutil.copy(build_if_changed(found), self._session.run_folder("program")))

    def close(self) -> None:
        """Ends the model's program, and removes its folder if that is temporary."""
        self._close()

    def __enter__(self) -> "Model":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        state = " (closed)" if self._session.is_closed else ""
        return f"<Model {self.name}{state}: {len(self.names)} parameters, {self.effects} random effects>"

    def _vector(self, par: ArrayLike | None) -> Floats:
        vector = np.asarray(self.par if par is None else par, float)
        if vector.ndim > 1:
            raise ValueError(f"the parameters must be a vector, and have the shape {vector.shape}")
        return vector

    def fn(self, par: ArrayLike | None = None) -> float:
        """The objective, with any random effects integrated out. It is infinite where the model's is not finite."""
        return float(self._session.ask("value", self._vector(par))[1][0])

    def gr(self, par: ArrayLike | None = None) -> Floats:
        """Its gradient."""
        return self._session.ask("gradient", self._vector(par))[1][1:]

    def fn_and_gr(self, par: ArrayLike | None = None) -> tuple[float, Floats]:
        """Both from one evaluation, for `scipy.optimize.minimize(..., jac=True)`."""
        both = self._session.ask("gradient", self._vector(par))[1]
        return float(both[0]), both[1:]

    def he(self, par: ArrayLike | None = None) -> Floats:
        """Its Hessian."""
        return self._session.ask("hessian", self._vector(par))[1].reshape(len(self.names), len(self.names))

    def report(self, par: ArrayLike | None = None, names: Names = ()) -> Report:
        """Runs PROCEDURE_SECTION, and returns these variables or data, or with no names all of PARAMETER_SECTION."""
        if isinstance(par, str):
            return self.report(None, par)
        text, numbers = self._session.ask("\n".join(["report", *listed(names)]), self._vector(par))
        return Report(text.splitlines(), numbers)

    def natural(self, par: ArrayLike | None = None) -> Floats:
        """The values that the model sees."""
        return self._session.ask("natural", self._vector(par))[1]

    def internal(self, values: ArrayLike | Mapping[str, float]) -> Floats:
        """The inverse of `natural`. Elements that a dict leaves out keep their starting values."""
        if isinstance(values, Mapping):
            whole = dict(zip(self.names, self.natural()))
            if unknown := [name for name in values if name not in whole]:
                raise ValueError(f"the model estimates no parameter called {unknown[0]}")
            values = list({**whole, **values}.values())
        return self._session.ask("internal", self._vector(values))[1]

    def objects(self) -> Table:
        """The name, shape, bounds, phase and role of all that the template declares."""
        heading, *rows = (line.split("\t") for line in self._session.ask("objects")[0].splitlines())
        return {name: np.array(column) for name, column in zip(heading, zip(*rows))}

    def _run(self, kind: str, words: list[str], track: Names, flags: Names, quiet: bool) -> Run:
        """Of two like flags the first counts, so the model's own come last."""
        folder = self._session.run_folder(kind)
        command = [self._session.executable, *flag_words(flags), *words, *selector_flags("track", track)]
        command += [*self._session.flags, "--csv", "--json", "--end_with_input"]
        status = run_to_end(command, folder, folder / "console.txt", quiet)
        run = Run(folder)
        if status != 0 or not run.file(".json").exists():
            raise failure(status, folder / "console.txt")
        warn_of(run.details()["warnings"])
        return run

    def fit(self, *, track: Names = (), flags: Names = (), quiet: bool = True) -> Fit:
        """The program's own fit, through its phases, with standard errors."""
        return Fit(self, self._run("fit", [], track, flags, quiet))

    def errors(self, par: ArrayLike) -> Fit:
        """Standard errors at an optimum that was found in another way."""
        folder = self._session.run_folder("errors")
        self._session.ask(f"errors\n{folder}", self._vector(par))
        return Fit(self, Run(folder))

    def profile(
        self,
        name: Names,
        grid: tuple[float, float, float] | None = None,
        *,
        track: Names = (),
        flags: Names = (),
        quiet: bool = True,
    ) -> Table:
        """The objective and its parts along a parameter or a variable.

        `grid` is the first value, the last and the step. Without one, it goes three standard errors each way.
        """
        setting = "" if grid is None else "=" + ":".join(map(number_text, grid))
        words = selector_flags("lprof", [each + setting for each in listed(name)])
        return self._run("profile", words, track, flags, quiet).table(".profile.csv", ("name",))

    def scenarios(
        self, scenarios: Mapping[str, Names], *, track: Names = (), flags: Names = (), quiet: bool = True
    ) -> Table:
        """A row for the base fit, and for each line of flags, as in `{"low_M": "-fix M=0.1"}`."""
        rows = [(name, " ".join(listed(line))) for name, line in scenarios.items()]
        if any("\n" in cell or "\r" in cell for row in rows for cell in row):
            raise ValueError("a scenario's name and flags must each be one line")
        path = self._session.run_folder("list") / "scenarios.csv"
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL).writerows([("name", "flags"), *rows])
        run = self._run("scenarios", ["--scenarios", str(path)], track, flags, quiet)
        return run.table(".scenarios.csv", ("scenario",))

    def retro(
        self,
        switch: str,
        peels: int = 5,
        *,
        last_year: int | None = None,
        track: Names = (),
        flags: Names = (),
        quiet: bool = True,
    ) -> Retrospective:
        """Fits with `switch`, an integer of DATA_SECTION, set to 1, 2 and so on.

        `last_year` is the last of the data, if the tracked arrays keep their length in a peel.
        """
        words = [*selector_flags("retro", {switch: peels}), *number_flag("last_year", last_year)]
        run = self._run("retro", words, track, flags, quiet)
        return Retrospective(run.table(".retro.csv", ("scenario",)), run.table(".rho.csv", ("name",)))

    def residuals(self, *, seed: int | None = None, flags: Names = (), quiet: bool = True) -> Table:
        """A quantile residual for each datum of the library's densities."""
        words = ["--residuals", *number_flag("replicate_seed", seed)]
        return self._run("residuals", words, (), flags, quiet).table(".residuals.csv")

    def simulate(
        self, runs: int = 50, *, seed: int | None = None, track: Names = (), flags: Names = (), quiet: bool = True
    ) -> Table:
        """Draws those data anew and refits, and gives each quantity's bias and coverage."""
        words = [*number_flag("simulate", runs), *number_flag("replicate_seed", seed)]
        return self._run("simulate", words, track, flags, quiet).table(".simulation.csv", ("name",))

    def sample(
        self,
        draws: int = 1000,
        *,
        warmup: int = 1000,
        chains: int = 4,
        seed: int | None = None,
        flags: Names = (),
        quiet: bool = True,
    ) -> Draws:
        """So many draws in each chain of the no-U-turn sampler, of the parameters and any random effects."""
        words = [*number_flag("mcmc2" if self.effects else "mcmc", warmup + draws), "--nuts"]
        words += [*number_flag("warmup", warmup), *number_flag("chains", chains), *number_flag("mcseed", seed)]
        return Draws(self._run("sample", words, (), flags, quiet))
