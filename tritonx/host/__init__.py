"""All that touches an installed Triton or PyTorch. No other package imports either."""
