"""Files, as rows of cells. Libraries do the decoding, the dialects and the formats."""

import csv
import glob
import gzip
import io
import math
import re
import tempfile
import zipfile
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

MAX_BYTES = 256 * 2**20
MAX_CELLS = 50_000_000
_SNIFFED = 2**18
# The sniffer would take these for separators: a whole number-like cell beside a `;`, tab or `|`.
_DECIMAL_COMMA = re.compile(r"(?<=[;\t|]) *[-\d.]+,\d+ *(?=[;\t|]|$)|^ *[-\d.]+,\d+ *(?=[;\t|])")


@dataclass
class Sheet:
    """Cells are text or, where the format has types, values."""

    rows: list[Any]
    lines: list[int]
    """The number of each row in the file, for messages."""
    names: list[str] | None = None
    """Where the format itself names the columns."""
    nominal: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)
    european: bool = False
    """Semicolons suggest a place where 1.234 may be over a thousand."""


def read(path: Path, *, sep: str | None, encoding: str | None, sheet: str | None) -> Sheet:
    _within_limit(path, path.stat().st_size)
    name = path.name.lower()
    if name.endswith((".xlsx", ".xlsm", ".xls", ".ods")):
        return _workbook(path, sheet)
    if name.endswith((".parquet", ".pq")):
        return _parquet(path)
    try:
        with gzip.open(path) if name.endswith(".gz") else path.open("rb") as file:
            raw = file.read(MAX_BYTES + 1)
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise ValueError(f"{path} is not a whole gzip file: {error}") from None
    _within_limit(path, len(raw))
    text, notes = _decode(path, raw, encoding)
    del raw
    if not text.strip():
        raise ValueError(f"{path} is empty")
    found = (
        _arff(path, text)
        if name.removesuffix(".gz").endswith(".arff")
        else _delimited(path, text, sep)
    )
    found.notes += notes
    return found


def _within_limit(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise ValueError(f"{path} is over the limit of {MAX_BYTES >> 20} MiB, unpacked")


def _decode(path: Path, raw: bytes, encoding: str | None) -> tuple[str, list[str]]:
    from charset_normalizer import from_bytes

    if encoding:
        try:
            return raw.decode(encoding).removeprefix("\ufeff"), []
        except (UnicodeError, LookupError) as error:
            raise ValueError(f"{path} cannot be read with --encoding {encoding}: {error}") from None
    # A table has too few letters to tell one code page from another, so only one is offered.
    if (match := from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()) is None:
        raise ValueError(
            f"{path} has an encoding that cannot be told; give --encoding, such as cp1252"
        )
    is_sure = match.encoding.startswith("utf")
    return str(match), [] if is_sure else [
        f"Read as {match.encoding}; if names look wrong, give --encoding."
    ]


def _lines(text: str) -> io.TextIOWrapper:
    """Whatever ends them. A `StringIO` would take four bytes a character."""
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")


def _connect() -> Any:
    import duckdb

    return duckdb.connect(config={"autoinstall_known_extensions": False})


def _delimited(path: Path, text: str, sep: str | None) -> Sheet:
    sep = "\t" if sep in ("\\t", "tab") else sep or _sniff(path, text)
    if len(sep) != 1:
        raise ValueError(f"--sep must be one character, or 'tab'; not {sep!r}")
    reader = csv.reader(_lines(text), delimiter=sep, skipinitialspace=True, strict=True)
    found = Sheet([], [], european=sep == ";")
    try:
        for row in reader:
            found.rows.append(row)
            found.lines.append(reader.line_num)
    except csv.Error as error:
        raise ValueError(
            f"{path}, line {max(found.lines, default=0) + 1}: {error}; "
            "check the quotes, or give --sep"
        ) from None
    return found


def _sniff(path: Path, text: str) -> str:
    import duckdb

    head = _lines(text[:_SNIFFED])
    lines = [
        _DECIMAL_COMMA.sub(lambda number: number[0].replace(",", "."), line)
        for line in head
        if line.strip()
    ]
    with tempfile.TemporaryDirectory() as folder:
        sample = Path(folder) / "sample.csv"
        sample.write_text(
            "".join(lines[:-1] if len(text) > _SNIFFED and lines[1:] else lines), "utf-8"
        )
        options = "all_varchar=true, null_padding=true, ignore_errors=true"
        query = f"SELECT Delimiter FROM sniff_csv(?, {options})"
        try:
            return str(_connect().execute(query, [str(sample)]).fetchall()[0][0])
        except duckdb.Error:
            raise ValueError(f"the separator of {path} cannot be told; give --sep") from None


def _workbook(path: Path, name: str | None) -> Sheet:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                _within_limit(path, sum(part.file_size for part in archive.infolist()))
        book = CalamineWorkbook.from_path(path)
        if name is not None and name not in book.sheet_names:
            raise ValueError(f"--sheet must be one of {book.sheet_names}, not {name!r}")
        sheets = map(book.get_sheet_by_name, [name] if name else book.sheet_names)
        sheet = next((sheet for sheet in sheets if min(sheet.height, sheet.width) > 1), None)
        if sheet is None:
            raise ValueError(f"{path} holds no table")
        rows = sheet.to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is not a readable workbook: {error}") from None
    several = name is None and len(book.sheet_names) > 1
    notes = [f"Read sheet {sheet.name!r} of {book.sheet_names}; --sheet picks another."] * several
    return Sheet(rows, list(range(1, len(rows) + 1)), notes=notes)


def _parquet(path: Path) -> Sheet:
    import duckdb

    try:
        connection = _connect()
        table = connection.read_parquet(glob.escape(str(path.resolve())))
        if math.prod(table.shape) > MAX_CELLS:
            raise ValueError(f"{path} is over the limit of {MAX_CELLS:,} cells")
        rows = table.fetchall()
    except duckdb.Error as error:
        raise ValueError(f"{path} is not a readable Parquet file: {error}") from None
    for name, kind in zip(table.columns, map(str, table.types), strict=True):
        if kind.endswith("]") or kind.startswith(("STRUCT", "MAP")):
            raise ValueError(f"column {name!r} of {path} is nested ({kind}); flatten or remove it")
    names = ["" if name.startswith("__index_level_") else name for name in table.columns]
    return Sheet(rows, list(range(1, len(rows) + 1)), names)


def _arff(path: Path, text: str) -> Sheet:
    import arff

    try:
        content = arff.load(_lines(text))
    except arff.ArffException as error:
        raise ValueError(f"{path} is not a readable ARFF file: {error}") from None
    rows, columns = content["data"], content["attributes"]
    nominal = {name for name, kind in columns if isinstance(kind, list)}
    return Sheet(rows, list(range(1, len(rows) + 1)), [name for name, _ in columns], nominal)
