"""Benchmarks beside published peers."""
