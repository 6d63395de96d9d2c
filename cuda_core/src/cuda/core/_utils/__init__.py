"""Holds the errors where code written for NVIDIA's package imports them from."""
