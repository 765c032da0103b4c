"""From the winner's predictions to a model fit to use: probabilities, a threshold, scores for new rows."""

from fraudsel.decision.calibration import Calibration
from fraudsel.decision.model import FraudModel
from fraudsel.decision.thresholds import Rule, judge, threshold_curve

__all__ = ["Calibration", "FraudModel", "Rule", "judge", "threshold_curve"]
