"""A file's bytes as plain text, unless they are no text at all."""

import re

from glife.formats.text.lines import Text
from glife.system import InputError, LeftOut, Tell, notice
from glife.system.text import decode_text, plain

_TEXT = re.compile(rb"[ -~\t\n]{12,}")


def decoded(source: bytes | str, where: str, tell: Tell = notice) -> Text:
    text = decode_text(source)
    # Where the bytes are not this text in a Unicode encoding, the code page was only a guess.
    if isinstance(source, bytes) and not text.isascii() and not _is_unicode(source, text):
        tell(LeftOut("the encoding of the comments"))
    data = plain(text.replace("\f", " ").replace("\v", " ")).encode(errors="replace")
    if (nul := data.find(b"\0")) >= 0:
        if _TEXT.fullmatch(data, 0, min(nul, 1000)):
            raise Text(data, where, tell).error(nul, "there is a NUL byte here; take it out")
        raise InputError(
            f"{where} is not a pattern: it is neither text nor a PNG, GIF, BMP or .npy file"
        )
    return Text(data, where, tell)


def _is_unicode(source: bytes, text: str) -> bool:
    return any(decode_text(source.decode(name, "replace")) == text for name in ("utf-8", "utf-16"))
