"""Wheels and suites for a GPU machine that has no network."""
