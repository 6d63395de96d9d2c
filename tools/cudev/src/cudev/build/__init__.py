"""Incremental source builds, one directory for each configuration."""
