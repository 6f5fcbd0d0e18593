"""The machinery of passes: the greedy driver, and edits through xDSL's `PatternRewriter`."""
