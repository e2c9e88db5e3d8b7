"""Training the second look, on the first stage's own mistakes."""
