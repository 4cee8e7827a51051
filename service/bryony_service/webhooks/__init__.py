"""Delivering notices to other programs, signed as Standard Webhooks."""
