"""What a package offers its users, how that changes, and whether a build agrees with C."""
