import numpy as np
import pytest

from kentron.tables import read_table
from tests.tables.plain import contents


def test_every_saved_form_gives_the_original(public_data):
    original = public_data / "forms" / "original.csv"
    header = original.read_text(encoding="utf-8").splitlines()[0].split(",")
    numbers = np.loadtxt(original, delimiter=",", skiprows=1, usecols=range(1, 6)).T.tolist()
    for path in original.parent.iterdir():
        table = contents(read_table(path))
        assert list(table) == header, path.name
        assert list(table.values())[1:] == numbers, path.name


@pytest.mark.parametrize(
    ("file", "n_rows", "n_numeric", "column", "first_value"),
    [
        ("wholesale_customers_id.csv", 440, 9, "Fresh", 12669),
        ("wholesale_customers_notes.csv", 440, 8, "Fresh", 12669),
        ("penguins_raw.csv", 344, 7, "Delta 15 N (o/oo)", None),
        ("countries_of_the_world.csv", 224, 18, "Net migration", 23.06),
        ("water-treatment.data", 528, 38, "column 2", 44101),
        ("btw21_strukturdaten.csv", 299, 49, "Fläche am 31.12.2019 (km²)", 2124.3),
        ("world_development.xlsx", 2704, 24, "GDP", 54_790_058_957),
    ],
)
def test_published_tables(public_data, file, n_rows, n_numeric, column, first_value):
    table = read_table(public_data / "tables" / file)
    assert (table.n_rows, sum(column.kind == "number" for column in table.columns)) == (n_rows, n_numeric)
    assert contents(table)[column][0] == first_value


def test_the_damaged_table_names_its_column(public_data):
    table = read_table(public_data / "tables" / "sao_paulo_traffic_damaged.csv")
    (problem,) = (column.problem for column in table.columns if column.problem)
    assert 'row 2, column "Slowness in traffic' in problem
