"""Ready-made houses, as data."""
