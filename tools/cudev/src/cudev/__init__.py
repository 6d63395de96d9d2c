"""The developer command line of this repository."""
