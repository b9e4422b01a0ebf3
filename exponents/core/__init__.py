"""The model, laws, entropy, events and results, and the numerical helpers that all else uses."""
