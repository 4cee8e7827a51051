"""Pages for staff and guests. They reach the house only through the use cases."""
