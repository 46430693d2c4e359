# Cython generates this module: the memoryview code that all the others share.
