"""The exceptions report: what follows the rules, and yet looks like theft. It is a pure function of the log."""
