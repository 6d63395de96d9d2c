"""Wheels, sdists and conda packages."""
