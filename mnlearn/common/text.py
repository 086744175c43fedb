"""The encoding of users' text files."""

import chardet

# A header of a few words cannot tell legacy code pages apart, so only the commonest is listed.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


def encoding_of(content: bytes) -> str | None:
    """Return the encoding of a file that starts with `content`, or None if it is not text."""
    text = content.removesuffix(b"\x1a")  # the DOS end mark
    found = chardet.detect(text, max_bytes=len(text) + 1, include_encodings=["ascii", *_ENCODINGS])
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]  # accents may come later
