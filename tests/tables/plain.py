"""Tables as plain Python values, to compare with what a test expects."""

import io
import math

import xlsxwriter


def contents(table):
    assert [column.problem for column in table.columns if column.problem] == []
    return {column.name: values_of(column) for column in table.columns}


def values_of(column):
    if column.kind != "number":
        return column.labels().to_list()
    return [None if math.isnan(value) else value for value in column.values.tolist()]


def workbook(**sheets):
    """The bytes of an xlsx file, from a list of rows for each sheet."""
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "yyyy-mm-dd", "strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return buffer.getvalue()
