"""The documentation site: the written pages, and references generated from the CLI and the stubs."""
