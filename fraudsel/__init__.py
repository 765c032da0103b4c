"""Choose fraud-detection models honestly."""

import os

import lazy_loader

# LightGBM's threads spin while they wait for each other. If another program crowds two of them onto one core,
# GNU OpenMP's default of 300,000 spins makes a fit 60 times slower. It reads this once, when it is loaded.
if "OMP_WAIT_POLICY" not in os.environ:
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")

# Names load on first use, so that --help imports no numerical library. __init__.pyi lists them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
