"""The progress bar."""

import sys
import warnings
from typing import Any


def progress_bar(shown: bool | None) -> Any:
    """An empty bar on standard error. By default it shows in terminals and notebooks, and not in logs."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Without ipywidgets, tqdm complains, then draws a text bar.
        from tqdm.auto import tqdm
    if shown is None:
        shown = sys.stderr.isatty() or type(sys.stderr).__module__.startswith("ipykernel")
    return tqdm(total=0, desc="Fitting", unit="fit", leave=False, disable=not shown)
