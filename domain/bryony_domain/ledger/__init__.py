"""Accounts, the transfers between them, and the sharing of a pot."""
