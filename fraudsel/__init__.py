"""Choose fraud-detection models honestly."""

import lazy_loader

# Names load on first use, so that --help imports no numerical library. __init__.pyi lists them.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
