"""How bots play. A module named for a game exports `choose(view, random)`, which picks one of the view's moves."""
