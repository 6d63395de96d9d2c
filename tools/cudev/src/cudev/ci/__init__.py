"""What CI does for a change: the plan, its jobs, their wheels and the verdict."""
