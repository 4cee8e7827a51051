"""The witness: a second program, under its own key, that follows a house's log and signs what it finds right."""
