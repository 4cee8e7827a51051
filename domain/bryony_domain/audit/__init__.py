"""The Merkle tree over a log, and the replay that checks one."""
