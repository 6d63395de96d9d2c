"""The one error that the generator raises for a mistake in its input."""


class GeneratorError(Exception):
    """Its text names the cause and the remedy; it is shown without a traceback."""
