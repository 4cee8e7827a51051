"""How much of a win was edge, and how much was luck."""
