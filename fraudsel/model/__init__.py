"""From a raw row to an action: features, a probability, then an alert or a decision, and the reasons for it."""
