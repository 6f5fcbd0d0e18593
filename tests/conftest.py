"""Makes this folder the root of the tests, so that any of them can `import wheel`."""
