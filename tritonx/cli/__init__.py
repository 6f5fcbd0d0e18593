"""The commands `tritonx-opt` and `tritonx`."""
