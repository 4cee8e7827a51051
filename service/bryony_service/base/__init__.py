"""What every other layer stands on: the clock, ids, logs, metrics, answers, secrets and signed notes."""
