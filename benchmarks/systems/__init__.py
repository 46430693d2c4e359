"""What each system runs inside its worker.

A job is a function that does the untimed preparation and returns the function to be timed. The
suites name jobs by string, so that no process imports another system's library.
"""
