"""The forward pass of a transformer whose weights are fixed."""
