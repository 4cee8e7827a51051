"""What the card games share: the decks, dealing and drawing, and trick-taking."""
