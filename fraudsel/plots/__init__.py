"""Plots. Each returns a new Matplotlib figure; one that is given ``ax`` draws there and returns it."""

import lazy_loader

# A report needs a few of the plots, and a notebook's summary none, so each module loads on first use.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
