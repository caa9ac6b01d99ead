"""One module for each area. Each has `ROWS`, a list of functions that yield rows."""
