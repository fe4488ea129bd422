"""Each number is read from the page as a person would, and compared with what pandas makes of `--out`."""

import re
from decimal import Decimal
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder

import numpy as np
import pandas as pd
import pytest

import kentron
from tests.grouping.explanation.with_pandas import meeting
from tests.views.samples import customers, daily_loads

FIGURE = r"[<>]?-?\d[\d,]*(?:\.\d+)?(?:e[-+]\d+|[%MBT])?"
UNITS = {"%": "e-2", "M": "e6", "B": "e9", "T": "e12"}


@pytest.fixture(autouse=True)
def without_plots(monkeypatch):
    """They take most of the time, and hold none of these numbers."""
    for module in ("report", "pictures"):
        monkeypatch.setattr(f"kentron.views.{module}.drawn", lambda *_: "")


def parsed(path):
    builder, parser = TreeBuilder(), HTMLParser()

    def start(tag, attributes):
        builder.start(tag, dict(attributes))
        if tag in ("meta", "img"):
            builder.end(tag)

    parser.handle_starttag, parser.handle_endtag, parser.handle_data = start, builder.end, builder.data
    parser.feed(path.read_text(encoding="utf-8").removeprefix("<!doctype html>\n"))
    return builder.close()


def text_of(element):
    return " ".join("".join(element.itertext()).split())


def says(figure, value):
    """Whether the value rounds to the figure."""
    if figure in ("<1%", ">99%"):
        return 0 < (value if figure == "<1%" else 1 - value) <= 0.005
    shown = Decimal(re.sub("[%MBT]", lambda unit: UNITS[unit[0]], figure.replace(",", "")))
    return abs(float(shown) - value) <= 0.50001 * 10.0 ** shown.as_tuple().exponent


class Audit:
    def __init__(self, table, folder, k=None, **options):
        self.table, self.options = table, options
        self.grouping = kentron.cluster(table, k, out=folder / "out.csv", report=folder / "report.html", **options)
        self.page, self.read = parsed(folder / "report.html"), set()
        out = pd.read_csv(folder / "out.csv")
        self.rows = out[out["group"].notna()].set_index("customer", drop=False)
        # Whole weights count as that many rows.
        self.counted = self.rows.loc[self.rows.index.repeat(self.rows.get(options.get("weight"), 1))]
        self.groups = self.counted.groupby("group")

    def check(self, element, *values):
        figures = re.findall(FIGURE, text_of(element))
        assert len(figures) == len(values) and all(map(says, figures, values)), (text_of(element), values)
        self.read.add(element)

    def stated(self, pattern):
        return re.findall(pattern.replace("#", f"({FIGURE})"), text_of(self.page.find("body")))

    def lines(self, path):
        """Of the tables there, each row's label, and its cells by their titles."""
        for table in self.page.iterfind(f".//{path}//table"):
            titles = [text_of(title) for title in table.find("thead/tr")]
            for label, *cells in table.find("tbody"):
                yield text_of(label), dict(zip(titles[1:], cells, strict=True))

    def members(self, group, rows=None):
        rows = self.counted if rows is None else rows
        return rows if group == "All rows" else rows[rows["group"] == int(group)]

    def profile_cell(self, cell, label, group):
        column, level, statistic = re.fullmatch(r"(.*?)(?:: (.*)|, (median)| \(mean\))?", label).groups()
        values, filled = self.members(group)[column], self.members(group, self.rows)[column]
        few = [filled.count()] if cell.find("small") is not None or "n=" in text_of(cell) else []
        assert few or statistic or filled.count() == 0 or filled.notna().mean() >= 0.5
        if not filled.count():
            assert text_of(cell) == "–"
        elif level:
            self.check(cell, (values.astype(str) == level).mean())
        elif pd.api.types.is_numeric_dtype(values):
            self.check(cell, values.agg(statistic or "mean"), *few)
        else:
            shares = values.value_counts(normalize=True)
            assert shares[text_of(cell).split()[0]] == shares.max()
            self.check(cell, shares.max(), *few)

    def first_screen(self):
        extent = self.page.find(".//header/p")
        self.check(extent, len(self.rows), self.groups.ngroups, len(self.grouping.to_dict()["columns"]))
        for group, (label, cells) in enumerate(self.lines("header"), 1):
            assert label.startswith(f"{group} {self.grouping.names[group - 1]}")
            self.check(cells.pop("Weight" if "weight" in self.options else "Rows"), len(self.members(group)))
            self.check(cells.pop("Share"), len(self.members(group)) / len(self.counted))
            for title in cells.keys() - {"", "Stability", "Share before"}:
                self.profile_cell(cells[title], title, group)

    def cards(self):
        cards = self.page.findall(".//article")
        assert len(cards) == self.groups.ngroups
        for group, card in enumerate(cards, 1):
            facts = dict(zip(map(text_of, card.iter("dt")), card.iter("dd"), strict=True))
            members, names = self.members(group), set(self.members(group, self.rows).index)
            sizes = len(members), len(members) / len(self.counted), len(names)
            self.check(facts.pop("Size"), *sizes[: 3 if "weight" in self.options else 2])
            self.check(facts.pop("Stability"), self.grouping.stability[group - 1])
            if "Rule" in facts:
                rule, covers, others = re.fullmatch(
                    r"(.*) \(covers (.*), lets in (.*) others?(?: by weight)?\)", text_of(facts["Rule"])
                ).groups()
                meets, is_member = meeting(self.counted, rule), self.counted["group"] == group
                assert says(covers, meets[is_member].mean())
                assert says(others.replace("no", "0"), (meets & ~is_member).sum())
            for label, fact in facts.items():
                if label in ("Typical", "Members"):
                    assert set(text_of(fact).split(", ")) <= names
                elif found := re.fullmatch(r"(.*) \((.*%)\)", text_of(fact)):
                    assert says(found[2], (members[label].astype(str) == found[1]).mean())
                elif label in members:
                    assert all(
                        members[label].str.contains(word, case=False).any() for word in text_of(fact).split(", ")
                    )
                else:
                    assert label in ("Rule", "Border", "Most are")
                self.read.add(fact)

    def grids(self):
        for label, cells in self.lines("section[@id='centers']"):
            for group, cell in cells.items():
                self.profile_cell(cell, label, group)
        for tab in self.page.iterfind(".//div[@class='tabs']/div"):
            column, total = tab.find("h3").text.strip(), 0
            for level, *cells in tab.iterfind(".//tbody/tr"):
                for group, cell in ((cell.get("data-group").replace("all", "All rows"), cell) for cell in cells):
                    count = (self.members(group)[column].astype(str) == text_of(level)).sum()
                    total += count * (group != "All rows")
                    self.check(cell, count)
            assert total == len(self.counted)

    def other_k(self):
        lines = list(self.lines("section[@id='runner-up']"))
        if "start_from" in self.options:
            # No flag gives these groups, but their rows must add up to those of the report.
            taken = [np.array(re.findall(r"(\d+) from (\d+)", text_of(own["Taken from"])), int) for _, own in lines]
            counts, groups = np.vstack(taken).T
            assert np.bincount(groups, counts)[1:].tolist() == self.groups.size().tolist()
            for (_, cells), pairs in zip(lines, taken, strict=True):
                self.check(cells["Rows"], pairs[:, 0].sum())
                self.read.add(cells["Taken from"])
        elif lines:
            options = {name: value for name, value in self.options.items() if name != "names"}
            other = pd.Series(kentron.cluster(self.table, len(lines), **options).groups, self.table["customer"])
            for group, (_, cells) in enumerate(lines, 1):
                sources = self.rows["group"][other == group].value_counts().sort_index()
                sources = sources.sort_values(ascending=False, kind="stable")
                self.check(cells["Rows"], sources.sum())
                self.check(cells["Taken from"], *np.column_stack([sources, sources.index])[:6].ravel())

    def doubtful_rows(self):
        distances = self._z_distances() if self.options.get("scale") == "z" else None
        for name, cells in self.lines("section[@id='doubtful']"):
            self.check(cells.pop("Group"), group := self.rows.at[name, "group"])
            if (cell := cells.get("Stands out in")) is not None:
                column = text_of(cell).partition(": ")[0]
                figures = re.findall(FIGURE, text_of(cell).partition(": ")[2])
                assert all(map(says, figures, (self.rows.at[name, column], self.members(group)[column].mean())))
            elif distances is not None:
                own, others = distances.at[name, group], distances.loc[name].drop(group)
                rival, margin = cells.values()
                self.check(rival, others.idxmin())
                self.check(margin, (own / others.min() if "Nearest" in cells else others.min() / own) - 1)
            self.read.update(cells.values())

    def _z_distances(self):
        """Under z-scores pandas can measure the rows too, and so judge what the sentences say of them."""
        values = self.rows[self.grouping.to_dict()["columns"]]
        scores = (values - values.mean()) / values.std()
        centers = scores.groupby(self.rows["group"]).mean()
        distances = pd.DataFrame({g: ((scores - center) ** 2).sum(axis=1) ** 0.5 for g, center in centers.iterrows()})
        is_own = self.rows["group"].to_numpy()[:, None] == distances.columns.to_numpy()
        own, other = distances.where(is_own).min(axis=1), distances.mask(is_own).min(axis=1)
        (explained,) = self.stated("account for # of the variation")
        assert says(explained, 1 - (own**2).sum() / (scores**2).sum().sum())
        assert says(*self.stated("# rows? could as well") or ["0"], (other / own).between(1, 1.1).sum())
        assert says(*self.stated("size limits keep # rows?") or ["0"], (other < own).sum())
        return distances

    def changes(self, before):
        moved = self.rows[self.rows["group"] != self.rows["previous_group"]]
        assert says(self.stated(r"# rows? \(#\) moved")[0][0], len(moved))
        for group, (_, cells) in enumerate(self.lines("header"), 1):
            self.check(cells["Share before"], (before["group"] == group).mean())
        kinds = set()
        for label, cells in self.lines("section[@id='changes']"):
            kinds.add(len(cells))
            if "Its share" in cells:
                group = int(label.split()[0])
                for title, rows in (("Before", before), ("Now", self.rows)):
                    self.check(cells[title], (rows["group"] == group).sum(), (rows["group"] == group).mean())
                self.check(cells["Moved in"], (moved["group"] == group).sum())
                self.check(cells["Moved out"], (moved["previous_group"] == group).sum())
            elif "From" in cells:
                self.check(cells["From"], moved.at[label, "previous_group"])
                self.check(cells["To"], moved.at[label, "group"])
            else:
                for title, rows in (("Before", before), ("Now", self.rows)):
                    self.check(cells[title], meeting(rows, label.replace(":", "")).mean())
        assert kinds == {2, 5}

    def everything(self):
        for part in (self.first_screen, self.cards, self.grids, self.other_k, self.doubtful_rows):
            part()
        cells = {*self.page.iter("td"), *self.page.iter("dd")}
        assert [text_of(cell) for cell in cells - self.read if re.search(r"\d", text_of(cell))] == []


def households():
    table = customers(300, 1).drop(columns="remark")
    return table.assign(spend=table["spend"] * 1e4, people=np.random.default_rng(0).integers(1, 9, len(table)))


def meters():
    table = daily_loads(rows_a_group=15).iloc[:, 6:22:2] / 1e5
    return table.assign(customer=[f"M{number}" for number in range(len(table))])


@pytest.mark.parametrize(
    ("table", "k", "options"),
    [
        (customers(400), None, {"columns": "spend,visits,age", "log": "spend"}),
        (customers(400), 3, {"columns": "spend,visits,refund,region", "names": "One,Two,Three"}),
        (customers(300), 13, {"columns": "visits,age", "scale": "z"}),
        (customers(200), 3, {"columns": "spend,age", "scale": "z", "equal_sizes": True}),
        (households(), 4, {"columns": "spend,visits", "weight": "people"}),
        (meters(), 3, {"metric": "cosine"}),
    ],
    ids=["logarithm", "blanks and a category", "many groups", "equal sizes", "weights and millions", "tiny directions"],
)
def test_every_number_on_the_page_is_true(tmp_path, table, k, options):
    Audit(table, tmp_path, k, k_max=5, **options).everything()


def test_every_number_about_next_month_is_true(tmp_path):
    march = customers(400)
    first = kentron.cluster(march, 4, columns="spend,visits,age", scale="z")
    audit = Audit(customers(500, 1, (0.2, 0.3, 0.4, 0.1), growth=1.8), tmp_path, start_from=first)
    audit.changes(march.assign(group=first.groups))
    audit.everything()
