"""The contract that a game keeps, the catalogue, and one module for each game."""
