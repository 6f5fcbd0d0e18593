"""MLIR's text form: a `Reader` and a `Writer` that ops and attributes spell themselves with."""
