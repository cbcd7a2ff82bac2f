import gzip
import json

import duckdb
import numpy as np
import pandas as pd
import pytest

from evobit.cli import files
from evobit.cli.cells import Column, Gaps

rng = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "größe": (rng.normal(size=40) * 900).round(2),
        "año": rng.integers(10, 99, 40),
        "kind": rng.choice(["red", "dark blue"], 40),
        "gappy": np.where(np.arange(40) % 9 == 1, np.nan, rng.random(40).round(2)),
    }
)
FRAME["label"] = np.where(FRAME["größe"] > 0, "yes", "not")
CLEAN = FRAME.to_csv(index=False, lineterminator="\n")
HEADER, BODY = CLEAN.split("\n", 1)
QUICK = ("--no-assess", "--generations", 2, "--seed", 0, "--json")
ARFF = """% a comment
@relation r
@attribute größe real
@attribute año integer
@attribute kind {red, 'dark blue'}
@attribute gappy real
@attribute label {yes, not}
@data
""" + FRAME.to_csv(index=False, header=False, na_rep="?").replace("dark blue", "'dark blue'")


def csv(**options):
    return FRAME.to_csv(index=False, **options).encode()


@pytest.fixture
def select(command, tmp_path):
    def run(content, *options, name="table.csv", target="label"):
        path = tmp_path / name
        content(path) if callable(content) else path.write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        status, out, errors = command("select", path, "--target", target, *QUICK, *options)
        if status:
            assert (out, errors.count("\n")) == ("", 1)
            return errors
        return json.loads(out)

    return run


def essence(result):
    return [
        result[key]
        for key in ("selected", "n_rows", "n_features", "text_columns", "ranking", "inner_score")
    ]


def parquet(path):
    duckdb.from_df(FRAME.astype({"kind": object, "label": object})).write_parquet(str(path))


VARIANTS = {
    "semicolons.csv": csv(sep=";"),
    "decimal commas.csv": csv(sep=";", decimal=","),
    "quoted decimal commas.csv": csv(decimal=","),
    "year as a title.csv": "2020\n" + CLEAN,
    "tabs.tsv": csv(sep="\t"),
    "pipes.txt": csv(sep="|"),
    "packed.CSV.GZ": gzip.compress(csv()),
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "utf16.csv": CLEAN.encode("utf-16"),
    "title.csv": "My survey\nExported on,2020-01-01\n\n" + CLEAN,
    "padded title.csv": "My survey;;;;\n;;;;\n" + csv(sep=";", decimal=",").decode(),
    "empty rows.csv": CLEAN.replace("yes\n", "yes\n,,,,\n\n"),
    "question marks.csv": csv(na_rep="?"),
    "na.csv": csv(na_rep="NA"),
    "spaces.csv": CLEAN.replace(",", ", "),
    "trailing separator.csv": CLEAN.replace("\n", ",\n"),
    "total.csv": CLEAN + "Total,100,,3,x\nSource: a survey\n",
    "index.csv": FRAME.to_csv(),
    "row names.csv": FRAME.set_axis([f"r{i}" for i in range(40)]).to_csv(index_label=False),
    "thousands.csv": FRAME.assign(größe=FRAME["größe"].map("${:,.2f}".format)).to_csv(index=False),
    "letter case.csv": CLEAN.replace("yes", "YES", 1),
    "book.xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
    "columns [1].parquet": parquet,
    "weka.arff": ARFF,
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(select, name):
    clean = select(CLEAN)
    assert essence(clean)[:4] == [["größe"], 40, 4, ["kind"]]
    assert essence(select(VARIANTS[name], name=name)) == essence(clean)


@pytest.mark.parametrize("target", ["LABEL", " Label", "5", "-1", "last"])
def test_ways_to_name_the_target(select, target):
    assert select(CLEAN, target=target)["target"] == "label"


def test_no_header(select):
    result = select(BODY, target="5")
    assert (result["selected"], result["n_rows"]) == (["column 1"], 40)


@pytest.mark.parametrize("header", ["", "a;b;y\n", "h, cm;w, kg;y, s\n"])
def test_decimal_commas_in_every_cell(select, header):
    body = "".join(f"{i % 7},13;4,{i * 7 % 31};{i},64\n" for i in range(30))
    result = select(header + body, target="-1")
    assert (result["n_rows"], result["n_features"], result["task"]) == (30, 2, "regression")


def test_data_that_only_looks_like_a_header_a_total_a_gap_or_an_id(select):
    assert select("-,12,red,0.5,yes\n" + BODY, target="5")["n_rows"] == 41
    frame = FRAME.assign(
        label=["NA", "EU"] * 20, LIPID=rng.permutation(900)[:40], day=["01.03.2020", "2.4.21"] * 20
    )
    frame.insert(0, "cover", ["Partial"] * 20 + ["Total"] * 20)
    result = select(frame.to_csv(index=False), "--text", "label")
    assert (result["n_rows"], result["set_aside"], result["text_columns"]) == (
        40,
        {},
        ["cover", "kind", "day"],
    )


def test_a_header_of_numbers(select):
    assert select("400,410,420,430,label\n" + BODY)["selected"] == ["400"]


def test_what_is_set_aside_is_named(select):
    frame = FRAME.assign(nothing=None, same=1, patient_id=rng.permutation(900)[:40])
    frame.loc[3, "label"] = None
    result = select(frame.to_csv(index=False))
    assert result["set_aside"] == {"nothing": "empty", "same": "constant", "patient_id": "row ids"}
    assert (result["rows_without_target"], result["n_rows"]) == ([5], 39)


GROUPED = "a,label\n" + "".join(f'"{i + 1},{100 + i}",{"xy"[i % 2]}\n' for i in range(20))


@pytest.mark.parametrize(
    ("content", "message", "cure"),
    [
        (
            CLEAN + "1,about 12,red,0.5,yes\n",
            "row 42: 'about 12' in column 'año'",
            ("--na", "about 12"),
        ),
        (CLEAN + "1,inf,red,0.5,yes\n", "'inf'", ("--text", "año")),
        (GROUPED, "--decimal", ("--decimal", ",")),
        (
            CLEAN.replace("größe", "вес и рост").replace("año", "год").encode("utf-32"),
            "--encoding",
            ("--encoding", "utf-32"),
        ),
        (CLEAN.replace(",", "~"), "--sep", ("--sep", "~")),
        (CLEAN + "1,2,red,0.5,yes,extra\n", "row 42 has 6 cells", None),
        (CLEAN + "1,2,yes\n", "row 42 has 3 cells", None),
        (CLEAN + '1,2,"red,0.5,yes\n' + BODY, "quotes", None),
        (CLEAN.replace("año", "kind"), "two columns are named 'kind'", None),
        (CLEAN.replace("label", "labels"), "labels", None),
        ("By Smith, Jones, Lee, Wu, 2020\n" + CLEAN, "--skip", ("--skip", 1)),
        (
            GROUPED.replace('"', "").replace(",1", ".1").replace(",", ";"),
            "--decimal",
            ("--decimal", "."),
        ),
        (CLEAN + "1,missing,red,0.5,yes\n" * 60, "'missing'", ("--na", "missing")),
        (HEADER, "no rows", None),
        ("", "empty", None),
    ],
    ids=range(15),
)
def test_what_is_ambiguous_names_its_cause_and_cure(select, content, message, cure):
    assert message in select(content)
    if cure:
        assert select(content, *cure)["selected"]


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.arff", "a.csv.gz"])
def test_a_broken_file_is_one_line(select, name):
    assert name in select(CLEAN, name=name)


@pytest.mark.parametrize(
    ("content", "name"),
    [(CLEAN, "a.csv"), (gzip.compress(csv() * 9), "a.csv.gz")],
    ids=["plain", "packed"],
)
def test_the_size_limit(select, monkeypatch, content, name):
    monkeypatch.setattr(files, "MAX_BYTES", 1000)
    assert "limit" in select(content, name=name)


@pytest.mark.parametrize(
    ("name", "target", "shape", "task"),
    [
        ("wild/winequality-red.csv", "quality", (1599, 11), "classification"),
        ("wild/penguins.csv", "species", (344, 7), "classification"),
        ("wild/Advertising.csv", "sales", (200, 3), "regression"),
        ("wild/Raisin_Dataset.xlsx", "Class", (900, 7), "classification"),
        ("wild/autos.arff", "symboling", (205, 25), "classification"),
        ("paper/pima-indians-diabetes.data", "9", (768, 8), "classification"),
        ("paper/processed.cleveland.data", "-1", (303, 13), "classification"),
        ("paper/arrhythmia.data", "-1", (452, 279), "classification"),
    ],
)
def test_public_files(command, data, name, target, shape, task):
    result = json.loads(command("select", data / name, "--target", target, *QUICK)[1])
    assert (result["n_rows"], result["n_features"], result["task"]) == (*shape, task)


@pytest.mark.parametrize("point", ".,")
@pytest.mark.parametrize("gap", ["", "?", "-", "."])
def test_numbers_read_alike_with_and_without_a_unit(point, gap):
    """A unit takes a column off the quick path."""
    values = np.where(np.arange(300) % 7, rng.normal(size=300) * 40, np.nan)
    values[:210] = np.nan
    for unit in ("", " kg"):
        cells = [gap if v != v else repr(v).replace(".", point) + unit for v in values.tolist()]
        [(found, read)] = Column("a", cells, range(300), Gaps([])).readings().items()
        assert found == point
        assert np.array_equal(read, values, equal_nan=True)


@pytest.mark.parametrize("cell", ["1_000", "0x10", "1.5.2", "1,5", "\u4e94"])
def test_one_odd_cell_far_down_is_no_number(cell):
    with pytest.raises(ValueError, match="row 300"):
        Column("a", ["0.25"] * 300 + [cell], range(301), Gaps([])).readings()


def test_words_for_numbers_stay_text():
    assert Column("a", ["\u4e00", "\u4e8c", "\u2167"] * 9, range(27), Gaps([])).readings() == {}


@pytest.mark.parametrize(
    ("cells", "mark", "point", "last"),
    [
        (["1,5", "-99,9"], "-99,9", ",", np.nan),
        (["1.5", "1e+20"], "1e+20", ".", np.nan),
        (["1.5", ".999"], ".999", ".", np.nan),
        (["1.5", "-nan"], "?", ".", np.nan),
        (["7", "12.000"], "?", ",", 12_000),
    ],
)
@pytest.mark.parametrize("gaps", [[], [""]])
def test_the_last_cell_counts_as_much_as_the_first(cells, mark, point, last, gaps):
    column = Column("a", gaps + cells[:1] * 300 + cells[1:], range(302), Gaps([mark]))
    assert np.array_equal(column.readings()[point][-1], last, equal_nan=True)
