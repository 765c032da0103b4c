"""Keep or switch the model, week after week."""

from fraudsel.workflows.weekly.job import Reselection, reselect
from fraudsel.workflows.weekly.project import Project
from fraudsel.workflows.weekly.replay import Backtest, backtest

__all__ = ["Backtest", "Project", "Reselection", "backtest", "reselect"]
