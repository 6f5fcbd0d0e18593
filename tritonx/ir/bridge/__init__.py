"""Where our ops meet a host: xDSL's parser and printer, its classes, its passes and `xdsl-opt`."""
