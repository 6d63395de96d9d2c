"""What every other package shares. Nothing here imports the rest of cudev."""
