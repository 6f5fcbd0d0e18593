"""What Triton 3.6 to 3.8 write differently from 3.9. It is read, and printed back as it came."""
