"""The Retry-After header, which is either seconds or a date."""

import time
from email.utils import parsedate_to_datetime


def seconds_asked(header: str) -> float:
    try:
        return (
            float(header) if header[:1].isdigit() else parsedate_to_datetime(header).timestamp() - time.time()
        )
    except ValueError, OverflowError:
        return 0
