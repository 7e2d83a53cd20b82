"""What every worker process does: jobs on standard input, extracts on standard output, under limits."""

import os
import pickle
import resource
import sys
from collections.abc import Callable
from contextlib import suppress

from noesis_assets.domain.extract import Extract
from noesis_assets.process import end_with_parent
from noesis_assets.resources.converter.clock import restart_clock, stop_clock
from noesis_assets.resources.converter.job import Job


def serve(handle: Callable[[Job], object]) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not land among the replies
    end_with_parent()
    reply: object = Extract()  # says that we are ready
    with suppress(EOFError):
        while True:
            pickle.dump(reply, replies)
            replies.flush()
            asked: Job | list[Job] = pickle.load(sys.stdin.buffer)
            job = asked[0] if isinstance(asked, list) else asked
            with suppress(ValueError, OSError):  # the system's own limit is lower, or it has none to set
                ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
                resource.setrlimit(resource.RLIMIT_DATA, (job.limits.memory_mb * 10**6, ceiling))
            restart_clock(job.limits)
            reply = list(map(handle, asked)) if isinstance(asked, list) else handle(job)
            stop_clock()
