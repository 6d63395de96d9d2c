"""Finding drift between the files that must agree with the registry."""
