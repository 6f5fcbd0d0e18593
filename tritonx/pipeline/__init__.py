"""From file to file: finding a module in text, reading it, running passes, and printing it."""

from tritonx.pipeline import xdsl_passes  # It makes xDSL's PDL create our ops in a kernel.
