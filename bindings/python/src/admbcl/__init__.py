"""AD Model Builder models as objects.

with admbcl.Model("stock.tpl", random="rec_dev", free="log_sigmaR") as model:
    fit = model.fit()
    best = scipy.optimize.minimize(model.fn, model.par, jac=model.gr)
"""

from ._arrays import Report
from ._model import Model
from ._process import ModelError, ModelWarning
from ._results import Draws, Fit, Retrospective, Table

__all__ = ["Draws", "Fit", "Model", "ModelError", "ModelWarning", "Report", "Retrospective", "Table"]
