# Only Cython calls this module.
