"""Prints a workbook's filled cells as openpyxl reads them: [{name, cells: [[row, column, value]], merges}]."""

import datetime
import json
import sys
import warnings

import openpyxl
from openpyxl.utils.escape import unescape


def clock(milliseconds):
    seconds, rest = divmod(abs(milliseconds), 1000)
    text = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return ("-" if milliseconds < 0 else "") + text + (f".{rest:03}" if rest else "")


def plain(value):
    if isinstance(value, datetime.datetime):
        return f"{value.date()}T{plain(value.time())}".removesuffix("T00:00:00")
    if isinstance(value, datetime.date):
        return str(value)
    if isinstance(value, datetime.time):
        return clock(((value.hour * 60 + value.minute) * 60 + value.second) * 1000 + round(value.microsecond / 1000))
    if isinstance(value, datetime.timedelta):
        return clock(round(value.total_seconds() * 1000))
    if isinstance(value, float):
        return float(f"{value:.15g}")
    return unescape(value) if isinstance(value, str) else value


def described(sheet):
    cells = [cell for row in sheet.iter_rows() for cell in row if cell.value is not None and str(cell.value).strip()]
    return {
        "name": sheet.title,
        "cells": [[cell.row - 1, cell.column - 1, plain(cell.value)] for cell in cells],
        "merges": [[merge.min_row - 1, merge.max_row - 1, merge.min_col - 1] for merge in sheet.merged_cells.ranges],
    }


warnings.simplefilter("ignore")
try:
    print(json.dumps([described(sheet) for sheet in openpyxl.load_workbook(sys.argv[1], data_only=True).worksheets]))
except Exception as error:
    print(json.dumps(f"{type(error).__name__}: {error}"))
