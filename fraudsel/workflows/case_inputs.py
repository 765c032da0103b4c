"""Baselines and segments that cannot be used are refused before any fit."""

import numpy as np
import pandas as pd

from fraudsel.core.errors import InputError
from fraudsel.core.privacy import masked
from fraudsel.core.roles import ID, LABEL
from fraudsel.core.settings import Settings
from fraudsel.results import baselines
from fraudsel.search import columns


def check_case(tx: pd.DataFrame, settings: Settings) -> None:
    for option in ("baselines", "segments"):
        for name in columns.find(tx, option, getattr(settings, option)):
            if name in (LABEL, ID) or tx[name].dtype.kind in "Mm":
                raise InputError(
                    f"{option} names {masked(name)!r}, which is the label, the id or a date. Name a column such as "
                    + ("a vendor's score or a rule's flag." if option == "baselines" else "the country.")
                )
            if option == "baselines" and np.isnan(baselines.numbers_of(name, tx[name])).all():
                raise InputError(f"The baseline {masked(name)!r} is blank in every row. Check the export.")
