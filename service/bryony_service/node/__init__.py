"""One process's houses, its poll and its chores."""
