"""The hook: runs our passes within the compiles of Triton and PyTorch, and sees their launches."""
