"""Where the buffers of a kernel lie in shared and tensor memory, as Triton places them."""
