"""Layouts for people: in words, as a table and as a picture."""
