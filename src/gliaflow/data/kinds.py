"""Naming the kinds of file that are not read, so that none is mistaken for a table of text."""

import codecs
import json
import re

START = 4096  # the bytes that tell a file's kind

_SIGNATURES = {
    "a Parquet file": rb"PAR1[\0-\x1f]",
    "a MATLAB file": rb"MATLAB \d\.\d MAT-file",
    "an HDF5 file": rb"\x89HDF",
    "a netCDF file": rb"CDF[\1\2\5]",
    "an Arrow or Feather file": rb"ARROW1\0|FEA1\0",
    "a TDMS file": rb"TDSm[\0-\x1f]",
    "an SQLite database": rb"SQLite format 3\0",
    "an Excel workbook": rb"\xd0\xcf\x11\xe0",
    "a Python pickle": rb"\x80[\2\3][]}c(]|\x80[\4\5]\x95",
    "a PDF document": rb"%PDF-",
    "an image": rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*",
    "FLAC, Ogg, MP3 or AIFF sound": rb"fLaC|OggS\0|ID3[\2-\4]|FORM....AIF",
    "a bzip2, xz, Zstandard or 7z archive": rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf",
    "a tar archive": rb".{257}ustar[\0 ]",
}
_OPENINGS = {
    "JSON or JSON Lines": r"""\s*(\{\s*["'].*["']\s*:|\[\s*[{[]|\[[-+\d\s.eE]+,|\[\s*"[^"]*",)""",
    "XML or HTML": r"(?i)\s*<(\?xml|!doctype|html|table)\b",
    "an ARFF file": r"(?i)(%[^\n]*\n|\s)*@relation\s",
}
_CONTROL = re.compile(r"[\0-\x08\x0e-\x19\x1c-\x1e]")


def foreign_kind(start: bytes, encoding: str | None) -> str | None:
    """What a file with this start is, unless it may be a table of text."""
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, start, re.DOTALL):
            return kind
    text = start.decode(encoding or json.detect_encoding(start), "replace")
    unmarked = not encoding and not start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    textless = b"\0" in start or not re.search(rb"[\n\r]", start)
    noise = unmarked and textless and sum(map(str.isascii, text)) < 0.7 * len(text)
    if noise or len(_CONTROL.findall(text)) > len(text) / 50:
        return "raw binary data"
    return next((kind for kind, opening in _OPENINGS.items() if re.match(opening, text)), None)
