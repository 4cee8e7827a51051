"""Pages for staff and guests. They reach the house only through the API's own door."""
