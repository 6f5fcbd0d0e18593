"""What takes the shared and tensor memory of a kernel."""
