"""The vector loops: one source, built once for each instruction set."""
