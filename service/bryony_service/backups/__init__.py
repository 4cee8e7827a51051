"""Taking backups of open houses, restoring them, and making a house safe to serve after any rewind."""
