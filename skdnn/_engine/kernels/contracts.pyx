"""The kernels' enumerations, for Python. `contracts.pxd` defines them."""
