"""One file for each kind of layer, forward beside backward."""
