"""Separators, headers, and what people put around a table."""

import gzip

import numpy as np
import pytest

from kentron.errors import InputError
from kentron.tables import read_table
from tests.tables.plain import contents, workbook

HEADER = "name,height,weight\n"
ROWS = "Ann,1.5,60\nBo b,1.75,82\nCy,1.25,41\nDi,2.5,77\n"
CLEAN = HEADER + ROWS
TABLE = {"name": ["Ann", "Bo b", "Cy", "Di"], "height": [1.5, 1.75, 1.25, 2.5], "weight": [60, 82, 41, 77]}

FORMS = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "byte order mark": CLEAN.encode("utf-8-sig"),
    "carriage returns": CLEAN.replace("\n", "\r"),
    "doubled carriage returns": CLEAN.replace("\n", "\r\r\n"),
    "end-of-file character": CLEAN + "\x1a",
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "aligned by spaces": CLEAN.replace("Bo b", '"Bo b"').replace(",", "    "),
    "spaces and decimal commas": CLEAN.replace("Bo b", '"Bo b"').replace(",", " ").replace(".", ","),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "padded quotes": "".join(", ".join(f'"{c}"' for c in line.split(",")) + "\n" for line in CLEAN.splitlines()),
    "markdown": "| name | height | weight |\n|:--|--:|---|\n"
    + "".join(f"| {line.replace(',', ' | ')} |\n" for line in ROWS.splitlines()),
    "psql": HEADER.replace(",", " | ") + "----+----+----\n" + ROWS.replace(",", " | ") + "(4 rows)\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "title": "Survey of 2024\n\n" + CLEAN,
    "title with commas": "Survey, by name, 2024\n\n" + CLEAN,
    "title wider than the table": "Survey, by name, town, age, and so on\n" + CLEAN,
    "titles with commas above semicolons": "A, 1\nB, 2\n" + CLEAN.replace(",", ";").replace(".", ","),
    "title with a lone quote": 'People over 4" tall\n' + CLEAN,
    "keys and values": "Device,X1\nSerial,4711\nRate,50\nGain,2\nChannels,3\n\n" + CLEAN,
    "comments": "# made by a, b, c\n# on 2024-01-01\n" + CLEAN.replace("Cy", "# checked, twice\nCy") + "# end\n",
    "numbered columns above": "1,2,3\n" + CLEAN,
    "groups above": "Person,Body,\n" + CLEAN,
    "repeated groups above": "Person,Body,Body\n" + CLEAN,
    "name merged over two rows": "name,Body,\n,height,weight\n" + ROWS,
    "units": HEADER + ",m,kg\n" + ROWS,
    "units in brackets": HEADER + "(text),[ell],[stone]\n" + ROWS,
    "comment with a number": CLEAN.replace("Cy", "# checked, 2024\nCy"),
    "types": HEADER + "string,double,double\n" + ROWS,
    "questions": HEADER + "What is your name?,How tall are you?,How much do you weigh?\n" + ROWS,
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n  \n"),
    "separator after rows only": HEADER + ROWS.replace("\n", ",\n"),
    "separator after header only": HEADER.replace("\n", ",\n") + ROWS,
    "margins": "".join(f",,{line},,\n" for line in CLEAN.splitlines()),
    "header repeated": CLEAN.replace("Cy", HEADER + "Cy"),
    "source below": CLEAN + "Source: census, 2020\n",
    "remarks below": CLEAN + "\nProvisional\nSee a, b, c, d and e\n",
    "row count below": CLEAN + "Rows:,4\n",
    "total": CLEAN + "Total,7,260\n",
    "total first": HEADER + "Total,7,260\n" + ROWS,
    "total of one column": CLEAN + "TOTAL:,,260\n\nSource: us\n",
    "total gone stale": CLEAN + "Grand Total,9,300\n",
    "total with no word": CLEAN + ",7,260\n",
    "total by another name": CLEAN.replace("Cy", "World,7,260\nCy"),
    "subtotals": CLEAN.replace("Cy", "North total,3.25,142\nCy") + "South total,3.75,118\nGrand total,7,260\n",
    "average": CLEAN + "Average,1.75,65\n",
    "total of rates and one count": CLEAN + "Total,1.8,260\n",
    "rounded average": CLEAN + "Mean,1.8,65\n",
    "least and greatest": CLEAN + "Min,1.25,41\nMax,2.5,82\n",
    "second table under a title": CLEAN + "\nPets\nkind,legs,age\ndog,4,3\nhen,2,1\n",
    "second table after a gap": CLEAN + "\nkind,legs,age\ndog,4,3\nhen,2,1\n",
    "second table with no gap": CLEAN + "name,legs,age\nRex,4,3\nHen,2,1\n",
    "second table with the same header": CLEAN + "\nLast year\n" + CLEAN,
    "second table with only a title": CLEAN + "\nThe same people last year\n" + ROWS,
    "second table under years": CLEAN + "\ntown,2019,2020\nUlm,4,3\nRye,2,1\n",
    "second table that is narrower": CLEAN + "\nkind,legs\n" + "dog,4\nhen,2\n" * 9,
    "second table that is wider": CLEAN + "\nkind,a,b,c,d,e,f,g\n" + "dog,4,3,1,2,3,4,5\n" * 9,
    "second table with numbers elsewhere": CLEAN + "\nyear,kind,home\n" + "2020,dog,Ulm\n2021,hen,Rye\n" * 9,
    "second table of text": CLEAN + "\nCodes\nname,means,unit\n" + "height,how tall,m\n" * 3,
    "second table below a total": CLEAN + "Total,7,260\n\nkind,legs,age\ndog,4,3\nhen,2,1\n",
    "statistics": CLEAN + "Min,1.25,41\nMax,2.5,82\nMedian,1.6,68.5\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_clean_table(read, form):
    assert contents(read(FORMS[form])) == TABLE


@pytest.mark.parametrize(
    ("text", "table"),
    [
        ("1,2\n3,9\n4,1\n", {"column 1": [1, 3, 4], "column 2": [2, 9, 1]}),
        ("1,2,3\n4,7,2\n", {"column 1": [1, 4], "column 2": [2, 7], "column 3": [3, 2]}),
        ("1,5;2,5\n3,5;1\n", {"column 1": [1.5, 3.5], "column 2": [2.5, 1]}),
        ("a,?,1\nb,2,3\n", {"column 1": ["a", "b"], "column 2": [None, 2], "column 3": [1, 3]}),
        ("1990,2001\n1985,1999\n", {"column 1": [1990, 1985], "column 2": [2001, 1999]}),
        ("My points\n1,2.5\n3,4\n", {"column 1": [1, 3], "column 2": [2.5, 4]}),
        ("land,2019,2020\nA,5,6\nB,7,1\n", {"land": ["A", "B"], "2019": [5, 7], "2020": [6, 1]}),
        (",GDP,\nland,2019,2020\nA,5,6\nB,7,1\n", {"land": ["A", "B"], "2019": [5, 7], "2020": [6, 1]}),
        ("a,b,c\nA,2019,2020\nB,7,1\n", {"a": ["A", "B"], "b": [2019, 7], "c": [2020, 1]}),
        ("id,400,450\n1,0.5,0.2\n2,0.1,0.7\n", {"id": [1, 2], "400": [0.5, 0.1], "450": [0.2, 0.7]}),
        ("0,1,2\n0.5,0.1,3\n2,1,4\n", {"0": [0.5, 2], "1": [0.1, 1], "2": [3, 4]}),
        ("0,1\n0.5,0.1\n2.5,1.5\n", {"0": [0.5, 2.5], "1": [0.1, 1.5]}),
        ("0,1\n0.5,0.1\n2,7\n", {"column 1": [0, 0.5, 2], "column 2": [1, 0.1, 7]}),
        (",0,1\n0,5,6\n1,7,2\n", {"column 1": [0, 1], "0": [5, 7], "1": [6, 2]}),
        ("country,2020\nA,5\nB,7\n", {"country": ["A", "B"], "2020": [5, 7]}),
        ("x,y,z\n[m],[s],1\n1,2,3\n", {"x": [1], "y": [2], "z": [3]}),
        ("@relation a\n@data\n1,2\n3,4\n", {"column 1": [1, 3], "column 2": [2, 4]}),
        ("Details,Values\nname,age\nAnn,5\nBo,7\n", {"name": ["Ann", "Bo"], "age": [5, 7]}),
        ("x\n1\n2.5\n", {"x": [1, 2.5]}),
        ("Na,K\n1,2\n3,4\n", {"Na": [1, 3], "K": [2, 4]}),
        ("x\n1,5\n2\n3,25\n", {"x": [1.5, 2, 3.25]}),
        ("body mass\n1\n2\n", {"body mass": [1, 2]}),
        ("x^2,y\n1,2\n", {"x^2": [1], "y": [2]}),
        ("a,a,a (2)\n1,2,3\n", {"a": [1], "a (3)": [2], "a (2)": [3]}),
        ('"body\nmass",b\n1,2\n', {"body mass": [1], "b": [2]}),
        ("# x y\n1.5 2\n3 4\n", {"x": [1.5, 3], "y": [2, 4]}),
        ("# x,y\n1.5,2\n3,4\n", {"x": [1.5, 3], "y": [2, 4]}),
        ("# of rooms,y\n1,2\n3,4\n", {"# of rooms": [1, 3], "y": [2, 4]}),
        ("1\t2\n3\t\t4\n5\t6\n", {"column 1": [1, 3, 5], "column 2": [2, 4, 6]}),
        ("a\tb\tc\n1\t\t2\n3\t4\t5\n", {"a": [1, 3], "b": [None, 4], "c": [2, 5]}),
        ('"x" "y"\n"a" 1 2\n"b" 3 4\n', {"column 1": ["a", "b"], "x": [1, 3], "y": [2, 4]}),
        ('"2019" "2020"\n"1" 5 2\n"2" 3 4\n', {"column 1": [1, 2], "2019": [5, 3], "2020": [2, 4]}),
        ("2019,2020\nIsle,5,2\nBay,3,4\n", {"column 1": ["Isle", "Bay"], "2019": [5, 3], "2020": [2, 4]}),
        ("70\t25\na\t5\t2\nb\t3\t4\n", {"column 1": ["a", "b"], "70": [5, 3], "25": [2, 4]}),
        ("who,where\nAnn,Room 12\nBo,Room 7\n", {"who": ["Ann", "Bo"], "where": ["Room 12", "Room 7"]}),
        ("who;said\nAnn;a 1 2 3\nBo;b 4 5 6\n", {"who": ["Ann", "Bo"], "said": ["a 1 2 3", "b 4 5 6"]}),
        ("n,x\nlot 1,4\nlot 2,5\nlot 3,6\nlot 4,7\n", {"n": [f"lot {n}" for n in "1234"], "x": [4, 5, 6, 7]}),
        ("where\nRoom 12\nRoom 7\n", {"where": ["Room 12", "Room 7"]}),
        ("said\nI give 5 stars\nFine\nOnly 2\n", {"said": ["I give 5 stars", "Fine", "Only 2"]}),
        ("a b 1\nc d 2\n", {"column 1": ["a", "c"], "column 2": ["b", "d"], "column 3": [1, 2]}),
        ("tags,x\n1;2;3,5\n4;5;6,7\n", {"tags": ["1;2;3", "4;5;6"], "x": [5, 7]}),
        ('size,x\n5" disk,1\n3" disk,2\n', {"size": ['5" disk', '3" disk'], "x": [1, 2]}),
        ("color,x\n#ff0000,1\n#00ff00,2\n", {"color": ["#ff0000", "#00ff00"], "x": [1, 2]}),
        ("n,x,y\na,1,2\nb,,\nc,3\nd,,\n", {"n": [*"abcd"], "x": [1, None, 3, None], "y": [2, None, None, None]}),
        ("A,,B,\nlo,hi,lo,hi\n1,2,3,4\n", {"A lo": [1], "A hi": [2], "B lo": [3], "B hi": [4]}),
        (
            "a,b,Size,,c\n,,lo,hi,\n1,5,3,4,2\n7,2,9,1,8\n",
            {"a": [1, 7], "b": [5, 2], "lo": [3, 9], "hi": [4, 1], "c": [2, 8]},
        ),
        ("id,x,y\n1,5,6\n2,7,1\n3,1,1\nTotal,13,8\nDraft\n", {"id": [1, 2, 3], "x": [5, 7, 1], "y": [6, 1, 1]}),
    ],
)
def test_headers_and_shapes(read, text, table):
    assert contents(read(text)) == table


@pytest.mark.parametrize(
    "rows",
    [
        "Shell,9,4\nTotal,7,5\nBP,8,3\n",
        "Up,9,4\nHeat,7,5\nTotal Recall,8,3\n",
        "Ann,9,4\nBo,7,5\nMax,8,3\n",
        "Good,9,4\nAverage,1,5\nPoor,8,3\nAverage,2,2\n",
        "BP,8,3\nEni,2,1\nShell,9,4\nTotal,7,5\n",
        "Arkema,8,3\nTotal,13,7\nEngie,9,4\nRubis,2,1\n",
        "Ann,9,4\nBo,2,7\nCy,1,1\nMax,8,3\nMin,4,5\n",
        "Up,1,5\nHeat,2,4\nTotal Recall,3,7\nJaws,3,2\n",
        "a,1,10\nb,2,20\nAverage,3,30\nd,4,40\ne,5,50\n",
        "a,1,1\nb,1,1\nc,2,2\n",
        "a,1,1\nb,99999,99999\nc,2,2\nd,3,1\ne,99999,99999\n",
        "a,9,4\nb,7,5\nStar Wars: A New Hope,8,\n",
    ],
)
def test_items_that_resemble_totals_or_remarks_stay(read, rows):
    assert read("name,x,y\n" + rows).n_rows == rows.count("\n")


def test_a_stray_cell_does_not_make_the_first_row_a_header(read):
    table = read("name,x,x,y\na,9,7,abs\nb,2,8,1\nc,3,1,5\n")
    assert (table.n_rows, table.columns[-1].strays) == (3, ((2, "abs"),))


@pytest.mark.parametrize("first", ["3+,5+,41", "3+,5+,", "3+,2,about 41"])
def test_a_first_row_of_bands_is_neither_names_nor_units(read, first):
    rows = [f"{('0', '1', '2', '3+')[at % 4]},{('2', '4', '5+')[at % 3]},{20 + at}" for at in range(24)]
    table = read("\n".join(["children,rooms,age", first, *rows]))
    assert (table.names, table.n_rows) == (("children", "rooms", "age"), 25)


def test_bands_may_be_far_commoner_than_the_numbers_beside_them(read):
    rows = ["3+,Over 10", "1,1", "3+,Over 10", "0,2-10", "3+,2-10", "2,Over 10"] * 10
    table = read("\n".join(["children,visits", *rows]))
    assert (table.names, table.n_rows) == (("children", "visits"), 60)


@pytest.mark.parametrize("n_below", [0, 2, 40])
@pytest.mark.parametrize("n_above", [24, 200])
def test_a_row_of_bands_after_a_blank_line_is_neither_a_header_nor_a_remark(read, n_above, n_below):
    rows = [f"{('Ash', 'Elm')[at % 2]},{at % 3},{('2', '4', '5+')[at % 5 % 3]}" for at in range(n_above + n_below)]
    table = read("\n".join(["town,children,rooms", *rows[:n_above], "", "Oak,3 or more,5+", *rows[n_above:]]))
    assert table.n_rows == len(rows) + 1
    assert table.column("children").labels()[n_above] == "3 or more"


@pytest.mark.parametrize("most", [3, 300])
def test_bands_may_name_the_columns_of_a_second_table_alone(read, most):
    rows = [f"Home {at},{at % 3},{at % 4}" for at in range(40)]
    counts = [f"Town {at},{71 * at % most},{97 * at % most}" for at in range(8)]
    assert read("\n".join(["home,children,rooms", *rows, "", "town,0-17,18+", *counts])).n_rows == 40


@pytest.mark.parametrize("bands", ["0-17,18-64,65+", "1,2,3+"])
def test_bands_may_name_the_columns_of_several_tables(read, bands):
    table = read(
        "\n".join(f"{corner},{bands}\nAsh,5,9,2\nElm,7,3,8\nOak,1,6,4\n" for corner in ("town", "city", "farm"))
    )
    assert (table.names, table.n_rows) == (("town", *bands.split(",")), 3)


def places(values, gaps=()):
    return "".join("\n" * (at in gaps) + f"Place {at},{','.join(map(str, row))}\n" for at, row in enumerate(values))


@pytest.mark.parametrize("between", ["\n", "\nBy area\n"])
@pytest.mark.parametrize("spelling", ["{}", "{}.5", "{}%", '"{},250"', '"{},5"'])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("town,a,b,c", "area,1,2,3+"),
        ("town,a,b,c", "area,1,2,3,4,5"),
        ("town,a,b,c,d", "area,1,2,3,Total"),
        ("town,a,b,c", ",0,1,2"),
        ("town,a,b,c", "area,3+,2,1"),
        ("town,a,b,c", "area,400,410,420,430,440"),
        ("town,a,b,c", "town,5,10,25"),
        ("city,5,10,25,50", "area,5,10,25,50"),
    ],
)
def test_numbers_may_name_the_columns_of_a_second_table(read, first, second, spelling, between):
    rng = np.random.default_rng(0)
    above, below = (np.vectorize(spelling.format)(rng.integers(10, 99, (9, h.count(",")))) for h in (first, second))
    text = f"{first}\n{places(above)}{between}{second}\n{places(below)}"
    table = read(text)
    assert (table.names, table.n_rows) == (tuple(first.split(",")), 9)
    assert "Stopped above row 12" in " ".join(table.notes)
    assert read(text, header_row=11 + between.count("\n")).names[1:] == tuple(second.split(",")[1:])


ITEMS_LIKE_SERIES = {
    "answers": lambda rng: rng.integers(1, 6, (40, 5)),
    "ranks": lambda rng: rng.random((40, 7)).argsort() + 1,
    "ages": lambda rng: rng.integers(5, 80, (40, 1)) + np.arange(6),
    "running counts": lambda rng: rng.poisson(3, (40, 6)).cumsum(axis=1),
    "two counts": lambda rng: rng.integers(0, 900, (40, 2)),
}


@pytest.mark.parametrize("kind", ITEMS_LIKE_SERIES)
def test_an_item_that_counts_from_one_after_a_blank_line_is_no_header(read, kind):
    for seed in range(5):
        values = ITEMS_LIKE_SERIES[kind](np.random.default_rng(seed))
        values[20] = np.arange(values.shape[1]) + 1
        assert read(f"name,{','.join('abcdefg'[: values.shape[1]])}\n{places(values, [20])}").n_rows == 40, seed


@pytest.mark.parametrize("gaps", [[], range(40)], ids=["no blank line", "one above every row"])
def test_a_series_that_does_not_stand_apart_is_an_item(read, gaps):
    values = np.random.default_rng(0).integers(0, 900, (40, 4))
    values[20] = [1, 2, 3, 4]
    assert read(f"name,1,2,3,4\n{places(values, gaps)}").n_rows == 40


@pytest.mark.parametrize("n_columns", [1, 2])
@pytest.mark.parametrize("n_rows", [8, 30, 1500])
def test_texts_that_mention_a_total_are_no_totals(n_rows, n_columns):
    texts = [
        "Total mess",
        "Average food",
        "Wrong order total",
        "Paid in total 4 times",
        "Below average",
        "Fine",
        "Late",
    ]
    for seed in range(30):
        rng = np.random.default_rng(seed)
        said = [f"{text} {at}" if at % 3 else text for at, text in enumerate(rng.choice(texts + ["Good"] * 9, n_rows))]
        scores = {f"score {at}": rng.integers(1, 6, n_rows) for at in range(n_columns)}
        assert read_table({"said": said} | scores).n_rows == n_rows, seed


def test_firms_called_total_stay_in_a_sorted_table_of_several_years():
    for seed in range(60):
        rng, names = np.random.default_rng(seed), [f"Firm {at}" for at in range(100)]
        near = rng.integers(5, 80)
        names[near], names[near + rng.integers(2, 12)] = "Total Look School", "Sum Bible College"
        firms = {"id": np.sort(rng.choice(90_000, 100, replace=False)), "name": names, "kind": rng.integers(1, 4, 100)}
        table = {name: np.tile(column, 4) for name, column in firms.items()} | {"year": np.arange(400) // 100 + 2020}
        assert read_table(table).n_rows == 400, seed


@pytest.mark.parametrize("label", ["Subtotal", "{} total", "Total for {}", "{}合计"])
def test_subtotals_of_one_small_column_go_and_a_namesake_stays(label):
    rng, rows, items = np.random.default_rng(0), [], []
    for region in "ABCDEF":
        block = [[name, int(rng.integers(1, 9))] for name in (f"{region}1", "Max" if region == "C" else "Jo", "Al")]
        rows += [*block, [label.format(region), sum(count for _, count in block)]]
        items += block
    table = read_table([{"name": name, "count": count} for name, count in rows])
    assert list(map(list, zip(*contents(table).values(), strict=True))) == items


@pytest.mark.parametrize(
    "text",
    [
        CLEAN + "\n" + ROWS,
        CLEAN + "\n" + CLEAN,
        CLEAN + "\nEve,,\n" + ROWS,
        CLEAN + "\nEve,sick,sick\n" + ROWS,
        CLEAN + "Eve,sick,away\n" + ROWS,
        CLEAN + "\nNote: these came in late\n" + ROWS,
        HEADER + "The classes of the north\n" + ROWS + "\nThe classes of the south\n" + ROWS,
        "Class list\n" + CLEAN + "\nClass list\n" + CLEAN,
        CLEAN + "\nPage 2 of 2\n" + CLEAN,
    ],
)
def test_a_table_goes_on_past_gaps_headings_and_page_breaks(read, text):
    assert read(text).columns[0].labels().to_list().count("Di") == 2


@pytest.mark.parametrize(
    "below",
    [
        "Pets\nage,kind\n5,dog\n7,hen\n",
        "price,shop\n" + "5,Mill\n7,Dock\n" * 4,
        "\nPets\nkind,home,age\n" + "dog,Ulm,3\nhen,Rye,1\n" * 2,
        "\ncode,meaning\n" + "a,apple\nb,bread\n" * 60,
    ],
)
def test_a_table_of_two_columns_ends_at_a_second_table(read, below):
    table = read("name,age\nAnn,61\nBo,82\nCy,41\n" + below)
    assert contents(table) == {"name": ["Ann", "Bo", "Cy"], "age": [61, 82, 41]}


@pytest.mark.parametrize("stray", ["Eve,sick\n", "Eve,\nFay,sick\n", "Eve,sick\n1984,5\n"])
def test_a_table_of_two_columns_goes_on_past_a_stray_word(read, stray):
    assert read(f"name,age\nAnn,61\nBo,82\nCy,41\n{stray}Di,77\nEd,3\n").n_rows == 5 + stray.count("\n")


@pytest.mark.parametrize(
    "text",
    [
        "Ann,61\nBo,82\nEve,sick\nDi,77\nEd,3\n",
        "age\nAnn,61\nBo,82\nEve,sick\nDi,77\nEd,3\n",
        "size,price\nS,20\nM,ask\n38,25\n42,30\n",
        "town,rain\nMexico City,trace\nLima,3\nOslo,77\nRome,60\n",
        "name,age\nGene,sick\nAnn,61\nBo,82\nDi,77\n",
        "name,size\nAnn,38\nBo,40\nCy,42\n\n" + "".join(f"No{at},{'SMLXYZW'[at % 7]}\n" for at in range(120)),
    ],
    ids=["no header", "short header", "mixed column", "city first", "name first", "words after a gap"],
)
def test_items_with_words_for_numbers_are_no_headers(read, text):
    items = [line for line in text.splitlines() if line and not line[0].islower()]
    assert read(text).n_rows == len(items)


SETTINGS = "Rate,50\nGain,2\nOffset,0.5\nRange,10\n"
TIMES, VOLTS = [step / 4 for step in range(30)], [step % 7 - 2.5 for step in range(30)]
READINGS = "".join(f"{time},{volts}\n" for time, volts in zip(TIMES, VOLTS, strict=True))
ITEMS = "".join(f"No{at},{at % 7}\n" for at in range(30))


@pytest.mark.parametrize("top", ["", "Export\n", "Setting,Value\n", "Mode,fast\n"])
@pytest.mark.parametrize("between", ["", "\n", "Trigger,off\n\n", "\n[Data]\n"])
@pytest.mark.parametrize("units", ["", "s,mV\n"])
def test_settings_above_a_long_table_of_two_columns_are_skipped(read, top, between, units):
    table = read(f"{top}{SETTINGS}{between}Time,Voltage\n{units}{READINGS}")
    assert contents(table) == {"Time": TIMES, "Voltage": VOLTS}
    assert "skipped the rows above it" in table.notes[0]


def test_settings_above_named_items_are_skipped_and_can_be_read(read):
    text = f"Setting,Value\n{SETTINGS}\nSample,Level\n{ITEMS}"
    assert contents(read(text))["Level"] == [at % 7 for at in range(30)]
    assert contents(read(text, header_row=1))["Value"] == [50, 2, 0.5, 10]


@pytest.mark.parametrize("between", ["\n", "\nname,age\n", "\nSouth\n", "Eve,sick\n"])
def test_the_first_few_items_of_a_long_table_are_no_settings(read, between):
    names = read(f"name,age\nAnn,61\nBo,82\nCy,41\n{between}{ITEMS}").columns[0].text
    assert (names[0], names[-1]) == ("Ann", "No29")


def test_the_second_table_is_named_and_can_be_read(read):
    text = FORMS["second table under a title"]
    assert "row 7, where a second table starts" in read(text).notes[0]
    assert contents(read(text, header_row=8)) == {"kind": ["dog", "hen"], "legs": [4, 2], "age": [3, 1]}


def test_a_repeated_header_of_years_is_no_item(read):
    assert contents(read("land,2019,2020\nA,5,6\n" * 2))["2020"] == [6, 6]


@pytest.mark.parametrize("form", [form for form in FORMS if form.startswith("second table")])
def test_a_sheet_ends_at_a_second_table_too(read, form):
    assert contents(read(workbook(Data=[line.split(",") for line in FORMS[form].splitlines()]))) == TABLE


def test_totals_can_be_kept(read):
    assert "--keep-totals" in read(FORMS["total"]).notes[0]
    assert read(FORMS["total"], keep_totals=True).n_rows == 5


def test_flags_override_the_guesses(read):
    assert contents(read("1,2\n3,4\n", header_row=1)) == {"1": [3], "2": [4]}
    assert contents(read("A,2019,2020\nB,7,1\n", header_row=0))["column 2"] == [2019, 7]
    assert contents(read("a,b\n\nc,d\n3,4\n", header_row=3)) == {"c": [3], "d": [4]}
    assert contents(read("a:b\n1:2\n", sep=":")) == {"a": [1], "b": [2]}
    assert contents(read("вес\n1\n".encode("cp1251"), encoding="cp1251")) == {"вес": [1]}


def test_lines_count_titles_gaps_and_broken_cells(read):
    assert read('Title\n\nname,x\n"a\nb",1\n\nc,2\n').lines.tolist() == [4, 7]


def test_an_unnamed_first_column_is_an_index(read):
    index, x = read(",x\n0,1.5\n1,2.5\n").columns
    assert (index.is_index, index.named, x.is_index, x.named) == (True, False, False, True)


def test_expected_names_settle_a_file_of_one_row(read):
    assert contents(read("5,7\n1,\n", expected=["7", "5"])) == {"5": [1], "7": [None]}
    assert contents(read("name,x,y\nTotal,NA,2\n", expected=["x", "y"])) == {"name": ["Total"], "x": [None], "y": [2]}
    problem = read("x,y\nabc,2\n", expected=["x", "y"]).columns[0].problem
    assert problem.endswith('"abc" is not a number. Correct it, or empty it if there is no value.')


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("82", "1,082"), "row 3 has 4 cells where the table has 3"),
        (CLEAN.replace("Bo b", "Bo, b"), "row 3 has 4 cells"),
        (CLEAN.replace("Bo b", "Bo: b, c"), "row 3 has 4 cells"),
        (CLEAN.replace("Bo b", '"Bo b'), "row 3: a quotation mark is never closed"),
        ("name,x\na,1,5\nb,2,5\nc,3,5\n", "row 2 has 3 cells"),
        ("a b c\n1 2 3\n4 5\n6 7 8\n", "row 3 has 2 cells"),
    ],
)
def test_rows_whose_cells_may_have_slipped_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
