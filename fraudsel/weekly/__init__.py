"""Keep or switch the model, week after week."""

from fraudsel.weekly.job import Reselection, reselect
from fraudsel.weekly.project import Project
from fraudsel.weekly.replay import Backtest, backtest

__all__ = ["Backtest", "Project", "Reselection", "backtest", "reselect"]
