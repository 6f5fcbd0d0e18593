"""Intel's pass: its policy, its costs of block loads, and the step that only it has."""
