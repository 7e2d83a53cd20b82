"""The program that a worker process runs: jobs on standard input, extracts on standard output."""

import os
import pickle
import resource
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from noesis_assets.domain.extract import Extract
from noesis_assets.reading.formats import Format
from noesis_assets.resources.converter.clock import restart_clock, stop_clock
from noesis_assets.resources.converter.image import convert_image
from noesis_assets.resources.converter.job import Damaged, Job, Refused, Unavailable
from noesis_assets.resources.converter.office import convert_html, convert_office
from noesis_assets.resources.converter.pdf import convert_pdf

_BY_FORMAT = {Format.PDF: convert_pdf, Format.IMAGE: convert_image, Format.HTML: convert_html}
_NO_TEXT = Extract(problem="no text: it is blank, or holds only pictures or scripts")


def convert(job: Job) -> Extract | Unavailable:
    try:
        extract = _BY_FORMAT.get(job.kind, convert_office)(job)
    except Unavailable as error:
        return error
    except (Refused, Damaged) as error:
        return Extract(problem=str(error), damaged=isinstance(error, Damaged))
    except MemoryError:
        return Extract(problem=f"too large: it needs over {job.limits.memory_mb} MB (limits.memory_mb)")
    except Exception:  # a parser fed with garbage can raise anything, and its message may quote the file
        return Extract(problem=f"corrupt: not a readable {job.kind.upper()} file", damaged=True)
    return extract if extract.problem or extract.text.strip() else _NO_TEXT


def serve(handle: Callable[[Job], Extract | Unavailable]) -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not land among the replies
    threading.Thread(target=_end_with_parent, args=(os.getppid(),), daemon=True).start()
    reply: Extract | Unavailable = Extract()  # says that we are ready
    with suppress(EOFError):
        while True:
            pickle.dump(reply, replies)
            replies.flush()
            job: Job = pickle.load(sys.stdin.buffer)
            with suppress(ValueError, OSError):  # the system's own limit is lower, or it has none to set
                ceiling = resource.getrlimit(resource.RLIMIT_DATA)[1]
                resource.setrlimit(resource.RLIMIT_DATA, (job.limits.memory_mb * 10**6, ceiling))
            restart_clock(job.limits)
            reply = handle(job)
            stop_clock()


def _end_with_parent(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.5)
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    serve(convert)
