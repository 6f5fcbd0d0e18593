"""Reports for people: why conversions stay, and what layouts look like."""
