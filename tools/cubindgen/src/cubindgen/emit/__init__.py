"""One emitter for each generated file."""
