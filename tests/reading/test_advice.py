"""The first flag that a refusal names, copied as printed, gives the clean file's result."""

import random
import re
import shlex

import pytest
from reading_forms import NAMED, SUM_X, SUM_Y, XS, YS, line_through

# A flag with its value, if it takes one. `(--sep)` only says what was guessed.
FLAG = re.compile(r"""(?<!\()--(?!x )[a-z-]+(?: (?!to |and |instead)(?:'[^']*'|"[^"]*"|\S)+)?""")
LINES = NAMED.splitlines()
SECOND = "2019,400,2000\n2020,380,2100\n2021,395,2050"


def subtotal(rows, label):
    x, y = (sum(float(row.split(",")[at]) for row in rows) for at in (1, 2))
    return f"{label},{x:.2f},{y:.2f}"


def anywhere(line):
    def damage(lines, random):
        return [*lines[: (at := random.randint(2, len(lines) - 1))], line, *lines[at:]]

    return damage


def below(text):
    return lambda lines, _: [*lines, *text.split("\n")]


def with_subtotals(lines, random):
    at = random.randint(4, 9)
    groups = lines[1:at], lines[at:]
    return [lines[0], *(row for rows in groups for row in (*rows, subtotal(rows, "Osa")))]


DAMAGE = {
    "totals among the rows": anywhere(f"World,{SUM_X},{SUM_Y}"),
    "totals a little off": below(f"World,{float(SUM_X) * 1.02:.2f},{float(SUM_Y) * 0.99:.2f}"),
    "totals of one column": below(f",{SUM_X},300"),
    "stale totals": below("Total,120,16000"),
    "totals above more figures": below(f"Total,{SUM_X},{SUM_Y}\nTax,38.09,5050.90"),
    "totals above a plan": below(f"Full year,{SUM_X},{SUM_Y}\nPlan,189,25100"),
    "subtotals": with_subtotals,
    "a second table": below(f"\nYearly\nshop,x,y\n{SECOND}"),
    "a padded second table": below(f",,\nYearly,,\nshop,x,y\n{SECOND}"),
    "a second table with other names": below(f"\nyear,units,sales\n{SECOND}"),
    "a second table with no gap": below(f"year,units,sales\n{SECOND}"),
    "a second table of years": below("\nshop,2019,2020\na,5,6\nb,7,9"),
    "a narrower second table": below("\nRates\nyear,rate\n2019,5\n2020,6"),
    "a second table under a year": below(f"\n2024\nshop,x,y\n{SECOND}"),
    "a comment among the rows": anywhere("# recalibrated at 12"),
    "a cut-off row": below("shop m,1"),
    "a word among numbers": anywhere("shop z,pending,5"),
    "dots among numbers": anywhere("shop z,7,...."),
    "a phrase among numbers": anywhere("shop z,not yet's,5"),
}
EXTRAS = [
    lambda lines: lines,
    lambda lines: ["Shop report", "", *lines],
    lambda lines: [*lines, "", "Source: own survey"],
    lambda lines: [line.replace(",", ";") for line in lines],
]


@pytest.mark.parametrize("damage", DAMAGE)
def test_following_the_advice_gives_the_clean_result(damage, linreg, write):
    for seed, extra in enumerate(EXTRAS * 2):
        path = write("\n".join(extra(DAMAGE[damage](LINES, random.Random(seed)))) + "\n")
        command = ["fit", path, "--y", "y", "--x", "x", "--format", "json"]
        refusal = linreg(*command, code=3).err
        mended = linreg(*command, *shlex.split(FLAG.search(refusal)[0]))
        assert list(mended.estimates.values()) == line_through(XS, YS), refusal


@pytest.mark.parametrize("chunk", [7, 64, 1 << 20])
def test_dropped_lines_leave_the_others_their_numbers(chunk, linreg, write, monkeypatch):
    monkeypatch.setattr("linreg_cli.reading.csv.text.CHUNK_BYTES", chunk)
    path = write(b'\xff"\n' + NAMED.encode() + b"a,1,2\nb,x,3\nc,4,5\nd,6,7")
    command = ["fit", path, "--y", "y", "--x", "x", "--format", "json", "--drop-lines", "1,15"]
    assert "line 16" in linreg(*command, code=3).err
    mended = linreg(*command, "--drop-lines", "16-")
    assert list(mended.estimates.values()) == line_through(XS, YS)


@pytest.mark.parametrize("lines", ["0", "5-2", "a", "2,,3", "-4", "2.5"])
def test_a_wrong_list_of_lines(lines, linreg, iris):
    assert "2,9,120-135,400-" in linreg("columns", iris, f"--drop-lines={lines}", code=2).err


def test_lines_are_dropped_from_one_file_only(linreg, iris):
    linreg("fit", iris, iris, "--y", "petal_width", "--drop-lines", "2", code=2)
