"""The encoding of users' text files."""

import codecs
import locale

import chardet

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


def code_page() -> str:
    """Return the encoding in which Excel on this machine saves text that is not Unicode."""
    own = codecs.lookup(locale.getencoding()).name
    return "Windows-1252" if own in ("utf-8", "ascii", "cp1252") else own


def encoding_of(content: bytes) -> str | None:
    """Return the encoding of a file that starts with `content`, or None if it is not text."""
    # A few words cannot tell code pages apart, so chardet's last resort stands for them all.
    text, known = content.removesuffix(b"\x1a"), ["ascii", "cp1252", *_UNICODE]  # DOS end mark
    found = chardet.detect(text, max_bytes=len(text) + 1, include_encodings=known)["encoding"]
    if found == "ascii":
        return "utf-8"  # accents may come later
    return code_page() if found == "Windows-1252" else found
