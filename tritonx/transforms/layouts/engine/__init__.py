"""The engine that removes conversions. Triton's pass and Intel's are two policies on it."""
