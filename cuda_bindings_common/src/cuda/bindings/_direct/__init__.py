"""What the generated modules of the direct convention share: nvjitlink, nvvm, nvfatbin, nvml and cufile."""
