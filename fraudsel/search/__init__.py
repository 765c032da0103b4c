"""Which candidates to try, on which columns, and which of them is best."""
