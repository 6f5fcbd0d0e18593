"""What all layers share about IR: types, constants, locations, effects, ties and errors."""
