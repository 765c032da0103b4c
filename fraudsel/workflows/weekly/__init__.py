"""Keep or switch the model, week after week."""
