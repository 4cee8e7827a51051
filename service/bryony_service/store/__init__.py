"""The log in PostgreSQL, and the one writer that each house has on a node.

Follow a command through these, in order:

    orders      what a route asks of the writer
    writer      the queue, the lock, and what to do when a commit fails
    batch       deciding the waiting orders, against the books in `cache`
    commit      their rows, sent as one `guarded` write that moves the `head`
    feed        telling the streams

`timers` holds the deadlines. `log`, `past`, `statements` and `tree` read what was written. `texts`, `credentials`,
`sign_in_codes` and `erasure` are for what stays out of the log. `database`, `pulse` and `lookups` manage connections,
`schema` and `citus` the tables, and `embedded` Bryony's own server.
"""
