"""The handbook's tables, computed by `select` and set beside the published figures."""

from fraudsel.handbook.compute import illustrative_data
from fraudsel.handbook.reproduction import Reproduction, reproduce
from fraudsel.handbook.tables import TABLES, grids

__all__ = ["TABLES", "Reproduction", "grids", "illustrative_data", "reproduce"]
