"""From the winner's predictions to a model fit to use: probabilities, a threshold, scores for new rows."""

from fraudsel.model.calibration import Calibration
from fraudsel.model.model import FraudModel
from fraudsel.model.thresholds import Rule, judge, threshold_curve

__all__ = ["Calibration", "FraudModel", "Rule", "judge", "threshold_curve"]
