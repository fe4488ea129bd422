"""The report as an Excel workbook."""

from kentron.views.workbook.sheets import write_workbook

__all__ = ["write_workbook"]
