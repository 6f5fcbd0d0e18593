"""Whether two modules compute the same: chooses inputs, runs both, and compares the runs."""
