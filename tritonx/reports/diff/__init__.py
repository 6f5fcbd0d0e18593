"""What changed between two builds of some kernels, and in logs, after which pass."""
