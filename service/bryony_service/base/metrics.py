"""What `/metrics` reports. No label holds an id, so their number is bounded."""

from prometheus_client import Counter, Gauge, Histogram

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)

REQUESTS = Histogram("bryony_request_seconds", "Time to answer a request.", ["operation", "status"], buckets=_SECONDS)
COMMANDS = Counter("bryony_commands", "Commands decided, by outcome.", ["outcome"])
EVENTS = Counter("bryony_events", "Events committed by this node.")
BATCHES = Histogram("bryony_batch_commands", "Commands in one commit.", buckets=(1, 2, 4, 8, 16, 32, 64, 128, 256, 512))
COMMITS = Histogram("bryony_commit_seconds", "Time to decide and commit a batch.", buckets=_SECONDS)
OVERTAKEN = Counter("bryony_batches_overtaken", "Batches decided again, after another node's write or a repeated key.")
QUEUE = Gauge("bryony_queue_length", "Commands and reads that wait for a writer.")
STREAMS = Gauge("bryony_streams", "Open event streams.")
PROJECTION_LAG = Gauge("bryony_projection_lag_events", "Events that the projections have yet to follow.")
DATABASE_UP = Gauge("bryony_database_up", "Whether the database answered the last poll.")
HOUSES_STOPPED = Gauge("bryony_houses_stopped", "Houses that this node has stopped, because their logs are damaged.")
CLOCK_AHEAD = Gauge("bryony_clock_ahead_seconds", "A jump of the system's clock that this node has not followed.")
BACKUPS_OWED = Gauge("bryony_backups_owed", "Houses whose last close has no backup in --backup-dir yet.")

# Prometheus sees no increase in a series that begins at 1, so an alert would miss the first failure.
COMMANDS.labels("failed")
