"""Really denying access to a file, also to root."""

import ctypes
import os
from contextlib import contextmanager

import pytest

_OVERRIDES = 0b110  # CAP_DAC_OVERRIDE and CAP_DAC_READ_SEARCH, by which root passes over permissions


@contextmanager
def _without_root_overrides():
    """Applies to this thread and to those that it starts."""
    if os.geteuid():
        yield
        return
    libc = ctypes.CDLL(None)
    header, sets = (ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()
    assert libc.capget(header, sets) == 0
    effective = sets[0]
    sets[0] &= ~_OVERRIDES
    assert libc.capset(header, sets) == 0
    try:
        yield
    finally:
        sets[0] = effective
        libc.capset(header, sets)


@contextmanager
def denied(path):
    mode, is_folder = path.stat().st_mode, path.is_dir()
    path.chmod(0)
    try:
        with _without_root_overrides():
            with pytest.raises(PermissionError):
                os.listdir(path) if is_folder else path.read_bytes()
            yield
    finally:
        path.chmod(mode)
