"""What a witness serves, if it is given a port."""
