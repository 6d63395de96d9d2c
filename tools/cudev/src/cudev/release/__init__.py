"""Checking, rehearsing and drafting a release."""
