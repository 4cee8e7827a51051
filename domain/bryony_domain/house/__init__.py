"""The house itself: its tokens, its players and its cage."""
