"""The one task that writes a house's log on a node.

A command goes through these, in order:

    orders      what a use case asks of the writer
    writer      the queue, the lock, and what to do when a commit fails
    batch       deciding the waiting orders, against the books in `cache`
    commit      their rows, sent as one guarded write that moves the head
    feed        telling the streams
"""
