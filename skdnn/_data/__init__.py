"""Rows, and statistics of arrays, whatever they stand for."""
