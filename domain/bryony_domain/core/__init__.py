"""Events, the books that they add up to, a decision, and the versions of the rules."""
