"""Pixi environments, held to the committed pins."""
