"""Several parsers as one model, which averages their bracket posteriors."""

from dopkit.ensemble.model import Ensemble, EnsembleParameters
from dopkit.ensemble.training import train_ensemble

__all__ = ["Ensemble", "EnsembleParameters", "train_ensemble"]
