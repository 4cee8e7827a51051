"""The rules of the house. Nothing here reads a clock, a file, a socket or a random number."""
