"""Lists of passes: parsing them from text, and running them."""
