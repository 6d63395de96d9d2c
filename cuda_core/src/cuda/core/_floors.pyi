# The build writes the module from the extras in pyproject.toml.
FLOORS: dict[int, str]
