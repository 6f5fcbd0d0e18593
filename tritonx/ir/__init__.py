"""What the dialects are made of: op and attribute definitions, and their text form."""
