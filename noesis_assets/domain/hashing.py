"""The hashes that decide what is stale."""

import hashlib
from collections.abc import Iterable


def digest(*parts: object) -> str:
    """A 128-bit fingerprint of the parts' text, the same in every process."""
    joined = "\0".join(map(str, parts))
    return hashlib.sha256(joined.encode(errors="surrogatepass")).hexdigest()[:32]


def sha256_of(blocks: Iterable[bytes]) -> str:
    found = hashlib.sha256()
    for block in blocks:
        found.update(block)
    return found.hexdigest()


def digest_set(items: Iterable[str]) -> str:
    """A fingerprint that does not depend on the order of the items."""
    return digest(*sorted(items))
