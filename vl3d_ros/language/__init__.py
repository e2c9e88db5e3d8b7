"""English as both models need it: words, and the noun phrases of a request."""
