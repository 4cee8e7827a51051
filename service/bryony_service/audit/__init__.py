"""Signed checkpoints, and checking an export or a receipt with no server and no database."""
