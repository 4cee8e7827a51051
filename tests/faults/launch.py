"""`bryony`, with a clock that can be stepped and, if asked, a writer that is broken on purpose."""

import itertools
import os
import re
import signal
import time
from pathlib import Path

from bryony_service.base import clock
from bryony_service.cli import main
from bryony_service.usecases.call import Call
from bryony_service.writer import commit
from bryony_service.writer.batch import Batch
from bryony_service.writer.feed import Feed
from bryony_service.writer.writer import Writer


def follow_clock(file):
    """The file holds the seconds that the system's clock is ahead, and SIGUSR1 has it read again."""

    def step(*_):
        ahead = float(file.read_text())
        clock.system_time = lambda: time.time() + ahead

    step()
    signal.signal(signal.SIGUSR1, step)


def answers_before_the_commit():
    decide = Batch.decide

    async def decide_and_answer(batch, orders):
        await decide(batch, orders)
        for order, answer in batch.answers:
            if not order.answered.done():
                (order.answered.set_exception if isinstance(answer, Exception) else order.answered.set_result)(answer)

    Batch.decide = decide_and_answer


def ignores_keys():
    submit = Call.submit

    def submit_without_key(call, *arguments, **options):
        call.key = None
        return submit(call, *arguments, **options)

    Call.submit = submit_without_key


def writes_without_checking_the_head():
    unchecked, checks = re.subn(r"AND seal = (\$\d+)", r"AND \1::bytea IS NOT NULL", commit.COMMIT.statement)
    # The tables' keys would otherwise stop it.
    commit.COMMIT.statement, inserts = re.subn(
        r"FROM guard\)(?=, write_| SELECT)", "FROM guard ON CONFLICT DO NOTHING)", unchecked
    )
    assert checks and inserts, "The commit's statement has changed, and must be broken in a new way."


def reads_without_checking_the_head():
    read = Writer.read
    Writer.read = lambda writer, look, fresh=True: read(writer, look, fresh=False)


def drops_stream_messages():
    publish, kept = Feed.publish, itertools.cycle([True, False])
    Feed.publish = lambda feed, snapshots: publish(feed, itertools.compress(snapshots, kept))


BREAKAGES = {
    breakage.__name__: breakage
    for breakage in (
        answers_before_the_commit,
        ignores_keys,
        writes_without_checking_the_head,
        reads_without_checking_the_head,
        drops_stream_messages,
    )
}

if __name__ == "__main__":
    follow_clock(Path(os.environ["FAULTS_CLOCK"]))
    if name := os.environ.get("FAULTS_BROKEN"):
        BREAKAGES[name]()
    main(prog_name="bryony")
