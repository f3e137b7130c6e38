#!/usr/bin/env python3
"""Summarise each column of a CSV, TSV or JSON Lines file."""

import argparse
import collections
import csv
import gzip
import itertools
import json
import math
import re
import sys

MOST_DISTINCT = 10_000
MISSING = {"", "na", "n/a", "null", "nan"}
# A leading zero marks a code, such as a postcode, rather than a number.
NUMBER = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
DATE = re.compile(r"\d{4}-\d\d-\d\d([T ].*)?")


class Column:
    def __init__(self):
        self.kinds = collections.Counter()
        self.values = collections.Counter()
        self.overflowed = False
        self.low, self.high, self.total = math.inf, -math.inf, 0.0

    def add(self, value):
        text = value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        if text.lower() in MISSING:
            return
        if NUMBER.fullmatch(text):
            number = float(text)
            self.low, self.high = min(self.low, number), max(self.high, number)
            self.total += number
            self.kinds["number"] += 1
        elif text.lower() in ("true", "false"):
            self.kinds["boolean"] += 1
        elif isinstance(value, (dict, list)):
            self.kinds["nested"] += 1
        else:
            self.kinds["date" if DATE.fullmatch(text) else "text"] += 1
        text = text[:1000]
        if text in self.values or len(self.values) < MOST_DISTINCT:
            self.values[text] += 1
        else:
            self.overflowed = True

    def describe(self, rows):
        facts = [f"{count} {kind}" for kind, count in self.kinds.most_common()]
        facts.append(f"{rows - sum(self.kinds.values())} missing")
        facts.append(f"{'over ' if self.overflowed else ''}{len(self.values)} distinct")
        if self.kinds["number"]:
            mean = self.total / self.kinds["number"]
            facts.append(f"min {self.low:.15g}, max {self.high:.15g}, mean {mean:.6g}")
        if self.overflowed:  # the counts would leave out values that came late
            facts += [f"such as {value[:40]!r}" for value in itertools.islice(self.values, 1)]
        else:
            facts += [f"{value[:40]!r} x{count}" for value, count in self.values.most_common(3)]
        return "; ".join(facts)


def json_rows(file):
    """Yield each row as a dict, or None for a malformed one."""
    for line in filter(str.strip, file):
        try:
            row = json.loads(line)
        except ValueError:
            row = None
        yield row if isinstance(row, dict) else None


def csv_rows(file, delimiter):
    csv.field_size_limit(2**31 - 1)
    reader = filter(None, csv.reader(file, delimiter=delimiter))
    header = [name.strip() for name in next(reader, [])]
    names = [name if name and header.count(name) == 1 else f"{name}#{i + 1}" for i, name in enumerate(header)]
    for row in reader:
        yield dict(zip(names, row)) if len(row) == len(names) else None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--delimiter")
    parser.add_argument("--encoding", default="utf-8-sig")
    parser.add_argument("--limit", type=int)
    args = parser.parse_args()

    name, opener = args.file.lower(), open
    if name.endswith(".gz"):
        name, opener = name[:-3], gzip.open
    columns, count, malformed = collections.defaultdict(Column), 0, 0
    with opener(args.file, "rt", encoding=args.encoding, newline="") as file:
        if name.endswith((".jsonl", ".ndjson")):
            rows = json_rows(file)
        else:
            rows = csv_rows(file, args.delimiter or ("\t" if name.endswith(".tsv") else ","))
        for row in itertools.islice(rows, args.limit):
            if row is None:
                malformed += 1
                continue
            count += 1
            for key, value in row.items():
                columns[key].add(value)

    print(f"{count} rows, {len(columns)} columns, {malformed} malformed rows left out")
    for key, column in columns.items():
        print(f"{key}: {column.describe(count)}")


if __name__ == "__main__":
    try:
        main()
    except (OSError, UnicodeError, LookupError, csv.Error) as error:
        sys.exit(f"profile_data: {error}")
