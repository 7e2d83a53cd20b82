"""The words of a query that keyword search goes by."""

_COMMON_WORDS = """
    a about an and any are as at be been but by can could did do does for from had has have how i if in into
    is it its me my no not of on or our should so such that the their then there these they this those to was
    we were what when where which who why will with would you your
"""
_COMMON = frozenset(_COMMON_WORDS.split())


def keywords_of(query: str) -> str:
    """Without common English words, unless they are all there is, or are in capitals as `IT` is.

    The index keeps them, so that they can be found. In a question they would outvote its subject.
    """
    words = query.split()
    kept = [w for w in words if w.strip("?,.").lower() not in _COMMON or (w.isupper() and len(w) > 1)]
    return " ".join(kept or words)
