"""Diagnosing a workstation. Nothing here installs or builds."""
