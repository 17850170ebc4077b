"""What analyses return, as read from the files of a run."""

import csv
import json
import math
import warnings
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Report
from ._flags import Names, listed
from ._process import ModelError, ModelWarning
from ._session import Floats

if TYPE_CHECKING:
    from ._model import Model

Table = dict[str, NDArray[Any]]
"""Columns by name, as `pandas.DataFrame` takes them. A missing number is NaN."""


class Run:
    """The files that a run has left in its folder."""

    ESTIMATES = ".estimates.csv"

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # A model may change its own name.
        table = max(folder.glob("*" + self.ESTIMATES), key=lambda file: file.stat().st_mtime, default=folder / "")
        self._stem = table.name.removesuffix(self.ESTIMATES)

    def file(self, ending: str) -> Path:
        return self.folder / (self._stem + ending)

    def details(self) -> dict[str, Any]:
        return dict(json.loads(self.file(".json").read_text("utf-8")))

    def table(self, ending: str, text: Collection[str] = ()) -> Table:
        """All columns are numbers but those named in `text`."""
        path = self.file(ending)
        if not path.exists():
            raise ModelError(f"the run gave no {path.name}; see its warnings, and its console in {self.folder}")
        with path.open(newline="", encoding="utf-8") as file:
            rows = csv.reader(file)
            heading = next(rows)
            places = {heading.index(name) for name in text}
            texts: dict[int, list[str]] = {i: [] for i in places}
            numbers = []
            for row in rows:
                for i in places:
                    texts[i].append(row[i])
                    row[i] = "NA"
                numbers.append(np.array([math.nan if cell == "NA" else float(cell) for cell in row]))
        columns = np.array(numbers).reshape(-1, len(heading)).T
        return {name: np.array(texts[i], str) if i in places else columns[i] for i, name in enumerate(heading)}

    def covariance(self) -> Floats:
        """admodel.cov has that of the internal values, and the slopes of the natural ones in those."""
        with (self.folder / "admodel.cov").open("rb") as file:
            n = int(np.fromfile(file, np.int32, 1)[0])
            internal = np.fromfile(file, np.float64, n * n).reshape(n, n)
            slopes = np.fromfile(file, np.float64, n, offset=4)
        return internal * np.outer(slopes, slopes)


def _number(value: float | None) -> float:
    return math.nan if value is None else value


class Fit:
    """Estimates with their standard errors.

    Attributes:
        names, values, se: Of the estimated parameters, on their natural scale.
        covariance: Theirs, or None if there are no standard errors.
        estimates: A table of every parameter, random effect and reported value. After -biascorrect it has the column
            `corrected`.
        objective, max_gradient, converged, aic: Of the fit.
        details: All of the program's JSON report, with its verdict.
        folder: Where the run's files are, until the model is closed.
    """

    def __init__(self, model: "Model", run: Run) -> None:
        self.model: Model | None = model
        self.folder = run.folder
        self.details = run.details()
        self.estimates = run.table(Run.ESTIMATES, ("name", "role"))
        parameters = self.details["parameters"]
        self.names: list[str] = [each["name"] for each in parameters]
        self.values: Floats = np.array([each["value"] for each in parameters], float)
        self.se: Floats = np.array([each["se"] for each in parameters], float)
        self.covariance = None if np.isnan(self.se).all() else run.covariance()
        self.objective = _number(self.details["objective"])
        self.max_gradient = _number(self.details["max_gradient"])
        self.converged: bool = self.details["verdict"]["converged"]
        self.aic = 2 * (self.objective + len(self.names))
        self._model_name = model.name
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ModelWarning)  # The fit has warned of estimates at their bounds.
            self._par = model.internal(self.values) if self.names == model.names else None
        if corrected := {each["name"]: _number(each["corrected"]) for each in self.details["corrected"]}:
            self.estimates["corrected"] = np.array([corrected.get(label, math.nan) for label in self._labels()])

    def __getstate__(self) -> dict[str, Any]:
        """A saved fit keeps all but its model, which is a running program."""
        return {**self.__dict__, "model": None}

    @property
    def par(self) -> Floats:
        """The estimates as the internal values that the model's functions take."""
        if self._par is None:
            raise ModelError("this fit's flags changed which parameters are estimated; give them to Model()")
        return self._par.copy()

    def report(self, *names: Names) -> Report:
        """These variables at the estimate, or with no names all of PARAMETER_SECTION."""
        if self.model is None:
            raise ModelError("a saved fit has no model; open it again, and call its report(fit.par)")
        return self.model.report(self.par, [name for each in names for name in listed(each)])

    def _labels(self) -> list[str]:
        """Of the rows of `estimates`, as in SSB[1990] and N[1990,1]."""
        indices = zip(*(column for name, column in self.estimates.items() if name.startswith("index")))
        known = (",".join(f"{i:.0f}" for i in each if not math.isnan(i)) for each in indices)
        return [f"{name}[{index}]" if index else name for name, index in zip(self.estimates["name"], known)]

    def summary(self) -> str:
        """The verdict, and a line for each estimate."""
        table, labels = self.estimates, self._labels()
        width = max(map(len, labels), default=0)
        columns = [name for name in ("value", "se", "lower95", "upper95", "corrected") if name in table]
        lines = [f"{'':{width}} {'role':9}" + "".join(f" {name:>11}" for name in columns)]
        for i, label in enumerate(labels):
            lines.append(f"{label:{width}} {table['role'][i]:9}" + "".join(f" {table[x][i]:11.5g}" for x in columns))
        return "\n".join([repr(self), "", *lines])

    def __repr__(self) -> str:
        verdict = self.details["verdict"]
        doubts = [f"  {check['subject']}: {check['text']}" for check in verdict["checks"] if check["level"] != "good"]
        figures = f"Objective {self.objective:.8g}, largest gradient {self.max_gradient:.2g}"
        counts = f"{len(self.names)} parameters, {(self.estimates['role'] == 'random').sum()} random effects"
        return "\n".join([f"{self._model_name}: {verdict['summary']}", *doubts, f"{figures}, {counts}"])


@dataclass(frozen=True)
class Retrospective:
    """A row for the base fit and for each peel, and Mohn's rho for each tracked array."""

    peels: Table
    rho: Table


class Draws(dict[str, Floats]):
    """Posterior draws by object. Each array is indexed by chain, by draw, and then as the object is.

    An element that is not drawn, such as one that is fixed, is NaN if others in its row and column are drawn.

    Attributes:
        dims, coords: The name of each of an object's levels, and its declared indices, as ArviZ takes them.
        sample_stats: The log density `lp` and whether a draw was `diverging`, by chain and draw.
        diagnostics: A table of each element's summaries, R-hat and effective sample sizes.
        folder: Where the run's files are, until the model is closed.
    """

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.folder = run.folder
        self.diagnostics = run.table(".diagnostics.csv", ("variable",))
        self.dims: dict[str, list[str]] = {}
        self.coords: dict[str, list[int]] = {}

        table = run.table(".draws.csv")
        chains = table.pop(".chain")
        del table[".iteration"]
        # Chains that were stopped by their duration differ in length.
        rows = [np.flatnonzero(chains == chain) for chain in np.unique(chains)]
        shortest = min(map(len, rows), default=0)
        by_chain = np.array([each[:shortest] for each in rows], int)
        self.sample_stats: dict[str, NDArray[Any]] = {}
        if "lp__" in table:
            self.sample_stats["lp"] = table.pop("lp__")[by_chain]
        if "divergent__" in table:
            self.sample_stats["diverging"] = table.pop("divergent__")[by_chain] != 0

        objects: dict[str, dict[tuple[int, ...], Floats]] = {}
        for label, column in table.items():
            name, _, indices = label.removesuffix("]").partition("[")
            objects.setdefault(name, {})[tuple(int(i) for i in indices.split(",") if i)] = column
        for name, elements in objects.items():
            levels = [sorted(set(level)) for level in zip(*elements)]
            self.dims[name] = [f"{name}_dim_{i}" for i in range(len(levels))]
            self.coords.update(zip(self.dims[name], levels))
            self[name] = np.full((*by_chain.shape, *map(len, levels)), np.nan)
            places = [{index: place for place, index in enumerate(level)} for level in levels]
            for element, column in elements.items():
                self[name][(..., *(place[i] for place, i in zip(places, element)))] = column[by_chain]
