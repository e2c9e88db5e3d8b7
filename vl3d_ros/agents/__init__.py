"""Tools for a language-model agent, served with the Model Context Protocol."""
