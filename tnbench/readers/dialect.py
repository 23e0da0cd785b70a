"""From a text file's bytes to UTF-8 with one byte between its fields."""

import re

import charset_normalizer
import clevercsv

from tnbench.errors import InputError
from tnbench.readers.layout import COMMENT

HEAD = 120
"""The lines that a file's layout is judged by."""
_DOUBLE_COLON = "\x1f"
_STAMP = re.compile(rb"(\d[-/.]\d+[-/.]\d+) (\d\d?:\d\d)")


def decoded(name: str, data: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8 with plain line ends, and the encoding that it had."""
    try:
        if encoding is None:
            # A few accents do not tell one code page from the next, so only the commonest is considered.
            match = charset_normalizer.from_bytes(
                data,
                cp_isolation=["ascii", "utf_8", "utf_16", "utf_32", "cp1252"],
                preemptive_behaviour=False,
            ).best()
            if match is None:
                raise InputError(f"{name}: it is not text in UTF-8, UTF-16 or Windows-1252; give --encoding")
            encoding = match.encoding
        text = data.decode(encoding).removeprefix("\ufeff").removesuffix("\x1a").encode()
    except LookupError:
        raise InputError(f"unknown encoding {encoding!r}; examples: utf-8, cp1252, utf-16") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(f"{name}, line {line}: it is not {encoding} text; give another --encoding") from None
    if b"\r" in text:
        text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in text:
        line = text.count(b"\n", 0, text.index(b"\0")) + 1
        raise InputError(f"{name}, line {line}: a NUL byte; if this is text after all, give its --encoding")
    return text, encoding


def head(text: bytes) -> list[str]:
    """The first lines, up to `HEAD` that are neither blank nor comments."""
    lines: list[str] = []
    start, full = 0, 0
    while start < len(text) and full < HEAD and len(lines) < 1000 * HEAD:
        end = text.find(b"\n", start) + 1 or len(text)
        lines.append(text[start:end].decode())
        full += bool(lines[-1].strip()) and not re.match(COMMENT, lines[-1])
        start = end
    return lines


def separated(text: bytes) -> tuple[bytes, str]:
    """The text with one character between fields, and that character. Lines keep their numbers."""
    lines = [line.strip(" \n") for line in head(text) if line.strip() and not re.match(COMMENT, line)]
    # The last lines are clear of titles. Spaces that only pad a field must not look like separators.
    sample = "\n".join(line[:400] for line in lines[-20:]).replace("::", _DOUBLE_COLON)
    sample = re.sub(r" *([,;\t|]) *", r"\1", re.sub(" +", " ", sample))
    sample = re.sub(r"[^\w\s,;|\".:/+-]", "x", sample)  # no other quote or escape character is accepted
    dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|", _DOUBLE_COLON, " "])
    separator = (dialect and dialect.delimiter) or " "
    if separator == _DOUBLE_COLON:
        return text.replace(b"::", separator.encode()), separator
    if separator == " ":
        return _single_spaced(text), separator
    if f'{separator} "'.encode() in text:
        text = re.sub(rb'("[^"]*")|(?<=%b) +(?=")' % re.escape(separator.encode()), rb"\1", text)
    return text, separator


def _single_spaced(text: bytes) -> bytes:
    text = text.replace(b"\t", b" ")
    if b'"' in text:
        text = re.sub(rb'("[^"\n]*")|(?<= ) +', rb"\1", text)
    else:
        while b"  " in text:
            text = text.replace(b"  ", b" ")
    text = text.replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ")
    # A date and its time of day are one field, unless the header names them apart.
    lines = [line.encode() for line in head(text) if line.strip() and not re.match(COMMENT, line)]
    if lines and _STAMP.search(lines[-1]):
        widths = {_STAMP.sub(rb"\1T\2", line).count(b" ") for line in lines}
        if lines[-1].count(b" ") not in widths:
            return _STAMP.sub(rb"\1T\2", text)
    return text
