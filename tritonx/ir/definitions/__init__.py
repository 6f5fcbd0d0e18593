"""How ops and attributes are defined: xDSL's IRDL, with MLIR's assembly formats."""
