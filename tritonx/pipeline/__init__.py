"""From file to file: finding a module in text, reading it, running passes, and printing it."""
