"""One class for each kind of column, which recognises, learns, encodes and exports it."""
