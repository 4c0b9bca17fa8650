"""Pick from a command's output the one number that its rivals must agree on."""

import json
import os
from collections.abc import Callable
from typing import BinaryIO

Answer = Callable[[BinaryIO], float]


def last_line(output: BinaryIO) -> bytes:
    # Only the tail: predictions run to 150 MB, and the timing process must stay lean.
    size = output.seek(0, os.SEEK_END)
    output.seek(max(0, size - 4096))
    return output.read().splitlines()[-1]


def last_number(output: BinaryIO) -> float:
    return float(last_line(output))


def last_cell(column: str) -> Answer:
    def read(output: BinaryIO) -> float:
        header = output.readline().decode().strip().split(",")
        return float(last_line(output).split(b",")[header.index(column)])

    return read


def json_value(*keys: str | int) -> Answer:
    def read(output: BinaryIO) -> float:
        value = json.load(output)
        for key in keys:
            value = value[key]
        return float(value)

    return read


def coefficient(term: str, key: str = "estimate") -> Answer:
    return lambda output: find(json.load(output)["coefficients"], "term", term)[key]


def mean_over_groups(term: str) -> Answer:
    def read(output: BinaryIO) -> float:
        fits = json.load(output)["groups"]
        return sum(find(fit["coefficients"], "term", term)["estimate"] for fit in fits) / len(fits)

    return read


def column_mean(name: str) -> Answer:
    return lambda output: find(json.load(output)["columns"], "name", name)["mean"]


def find(records: list[dict], key: str, value: str) -> dict:
    return {record[key]: record for record in records}[value]
