"""What the suites of cuda.core share. Only `simulator_build` needs a compiler."""
