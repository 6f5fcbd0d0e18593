"""Random valid programs, and the properties that every pass must have on them."""
