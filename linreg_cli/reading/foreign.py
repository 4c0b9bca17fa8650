"""Files that are not text tables, named by their first bytes, with a way to read each."""

import re
import shlex
import sys
from contextlib import closing, suppress
from pathlib import Path

import orjson

from linreg_cli.errors import DataError
from linreg_cli.wording import listed, printable, quoted

PARQUET, ZIP, OLD_OFFICE = (b"PAR1\x15",), (b"PK\x03\x04", b"PK\x05\x06"), (b"\xd0\xcf\x11\xe0",)
SQLITE = b"SQLite format 3\0"
PIPED_IN = "| linreg columns -"
EXPORT, BY_PATH = "Export the table as CSV.", "Save it as a file of its own, and give its path."

WITH_JQ = (
    "jq -rs 'flatten(1) | (map(keys) | add | unique) as $k"
    " | $k, (.[] | [.[$k[]] | iterables |= tojson]) | @csv'"
)


def _with_python(module: str, table: str) -> str:
    code = f"import sys, {module}; {table}.to_csv(sys.stdout, index=False)"
    return shlex.join([sys.executable, "-c", code])


# A pattern for the first bytes, what they are, and a command that prints such a file as CSV.
CONVERTED = [
    (
        rb"ARROW1\0\0|FEA1\0",
        "an Arrow (Feather) file",
        _with_python("pyarrow, pandas", "pandas.read_feather(sys.argv[1])"),
    ),
    (
        rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\0",
        "a Stata file",
        _with_python("pandas", "pandas.read_stata(sys.argv[1])"),
    ),
]
# The same, with advice in place of a command.
NAMED = [
    (b"|".join(PARQUET), "a Parquet file", BY_PATH),
    (b"|".join(ZIP + OLD_OFFICE), "a workbook or a zip archive", BY_PATH),
    (
        rb"\x1f\x8b|BZh[1-9]1AY|\xfd7zXZ|\x28\xb5\x2f\xfd",
        "compressed",
        "Unpack it first, or give a path that ends in .gz, .bz2, .xz or .zst, as its packer does.",
    ),
    (rb"7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18|.{257}ustar[\0 ][0 ]", "an archive", "Unpack it."),
    (rb"\xff{4}..\0\0", "an Arrow stream", EXPORT),
    (rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}LIB", "a SAS file", EXPORT),
    (rb"\$FL[23]@\(#\)", "an SPSS file", EXPORT),
    (rb"RD[XA][23]\n|X\n\0\0\0[\x02\x03]", "an R data file", EXPORT),
    (rb"\x80[\x02-\x05]", "a Python pickle, which can run code when it is opened", EXPORT),
    (rb"\x93NUMPY", "a NumPy array", EXPORT),
    (rb"\x89HDF|CDF[\x01\x02\x05]", "an HDF5 or NetCDF file", EXPORT),
    (rb"MATLAB \d\.\d MAT-file", "a MATLAB file", EXPORT),
    (rb"Obj\x01", "an Avro file", EXPORT),
    (rb"ORC[\0-\x08\x0e-\x1f]|ORC\n.{0,8}[\0-\x08]", "an ORC file", EXPORT),
    (rb".{8}DUCK.\0\0\0", "a DuckDB database", EXPORT),
    (rb"\0\x01\0\0Standard (Jet|ACE)", "an Access database", EXPORT),
    (rb"%PDF-\d", "a PDF document", EXPORT),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP", "an image", EXPORT),
    (rb"\s*<(?i:!doctype html|html[\s>]|table[\s>])", "a web page", EXPORT),
    (rb"\s*<\?xml\s", "XML", EXPORT),
]


def refuse_foreign(start: bytes, name: str, path: str | None) -> None:
    """`path` is None unless another program would find these same bytes there."""
    if found := _identify(start.removeprefix(b"\xef\xbb\xbf"), path):
        what, advice = found
        raise DataError(f"{name} is {what}. {printable(advice)}")


def _identify(start: bytes, path: str | None) -> tuple[str, str] | None:
    if start.startswith(SQLITE):
        return "an SQLite database", _sqlite_advice(path) if path else EXPORT
    for pattern, what, command in CONVERTED:
        if re.match(pattern, start):
            return what, _piping(command, path) if path else EXPORT
    if json := _json_kind(start):
        what, has_records = json
        return what, _piping(WITH_JQ, path) if has_records else EXPORT
    named = ((what, advice) for pattern, what, advice in NAMED if re.match(pattern, start, re.S))
    return next(named, None)


def _piping(command: str, path: str | None) -> str:
    if path is None:
        return f"Pipe its text through this: {command} {PIPED_IN}"
    return f"Pipe it in as CSV: {command} {typed_path(path)} {PIPED_IN}"


def typed_path(path: str) -> str:
    return shlex.quote(f"./{path}" if path.startswith("-") else path)


def _json_kind(start: bytes) -> tuple[str, bool] | None:
    """And whether it has a record for each row. One line of JSON may be a table's title."""
    if re.match(rb'\s*\[\s*\{\s*"', start):
        return "JSON", True
    if not re.match(rb'\s*(\{\s*"[^"\n]*"\s*:|\[\s*\[\s*["\d-])', start):
        return None
    first, _, rest = start.strip().partition(b"\n")
    try:
        orjson.loads(first)
    except orjson.JSONDecodeError:
        return "JSON", False
    if not rest:
        return "JSON", False
    return ("JSON lines", True) if rest.lstrip().startswith(b"{") else None


def _sqlite_advice(path: str) -> str:
    import sqlite3

    address, tables = f"{Path(path).resolve().as_uri()}?immutable=1", []
    query = "select name from sqlite_master where type = 'table' and name not like 'sqlite_%'"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, uri=True)) as database:
        tables = [name for [name] in database.execute(query)]
    if not tables:
        return EXPORT
    select = shlex.quote('select * from "{}"'.format(tables[0].replace('"', '""')))
    return (
        f"It holds {listed([*map(quoted, tables)])}. "
        f"Pipe a table in: sqlite3 -csv -header {typed_path(path)} {select} {PIPED_IN}"
    )
