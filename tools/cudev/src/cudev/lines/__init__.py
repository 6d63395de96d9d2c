"""Adding, moving and retiring a CUDA line."""
