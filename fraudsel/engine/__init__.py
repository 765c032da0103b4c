"""From a candidate and a fold to predictions: the work that fits share, the cache and the pools."""
