"""Facts about IR that passes and reports share. Nothing here changes the IR."""
