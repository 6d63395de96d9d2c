"""Carrying fixes between main and the release branches."""
