"""Selecting, running and reporting suites and checks."""
