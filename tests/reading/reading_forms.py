"""One small table, in the forms that people save it in."""

from fractions import Fraction

import pytest

XS = "4.5 25.25 23.1 8.4 17.75 12.3 30.9 6.6 19.05 1.8 27.2 13.6".split()  # noqa: SIM905
YS = [f"{1000 + 70 * float(x) + (at * 37) % 101 - 50:.2f}" for at, x in enumerate(XS)]
SHOPS = [f"shop {letter}" for letter in "abcdefghijkl"]
SUM_X, SUM_Y = (f"{float(sum(map(Fraction, each))):.2f}" for each in (XS, YS))
MEAN_X, MEAN_Y = (f"{float(each) / len(XS):.2f}" for each in (SUM_X, SUM_Y))


def line_through(xs, ys):
    xs, ys = [*map(Fraction, xs)], [*map(Fraction, ys)]
    mean_x, mean_y = sum(xs) / len(xs), sum(ys) / len(ys)
    slope = sum((x - mean_x) * y for x, y in zip(xs, ys, strict=True))
    slope /= sum((x - mean_x) ** 2 for x in xs)
    return pytest.approx([float(mean_y - slope * mean_x), float(slope)], rel=1e-11)


def rows(template="{x},{y}", x=str, y=str):
    return "".join(
        template.format(x=x(one), y=y(two), shop=shop, n=n) + "\n"
        for n, (one, two, shop) in enumerate(zip(XS, YS, SHOPS, strict=True), 1)
    )


def comma(text):
    return text.replace(".", ",")


def grouped(text):
    return f"{float(text):,.2f}"


def german(text):
    return grouped(text).translate(str.maketrans(".,", ",."))


def halves(text, between):
    lines = text.splitlines(keepends=True)
    return "".join(lines[:7]) + between + "".join(lines[7:])


PLAIN, NAMED = "x,y\n" + rows(), "shop,x,y\n" + rows("{shop},{x},{y}")
EXPORT = (
    "\ufeffUmsatz 2024;;\nStand:;01.03.2024;\n;;\nshop;x;y\n;kg;EUR\n"
    + rows("{shop};{x};{y}", comma, german)
    + f";;\nGesamt;{comma(SUM_X)};{german(SUM_Y)}\n;;\nQuelle: eigene Erhebung, 2024;;\n"
).replace("\n", "\r\n")

# The file, and what a note must mention.
FORMS = {
    "semicolons": (PLAIN.replace(",", ";"), "semicolons"),
    "tabs": (PLAIN.replace(",", "\t"), "tabs"),
    "pipes": (PLAIN.replace(",", " | "), "pipes"),
    "aligned": ("     x        y\n" + rows("{x:>6} {y:>8}"), "spaces"),
    "aligned, quoted text": ("shop x y\n" + rows('"{shop}"  {x}\t{y}'), "spaces"),
    "markdown": ("| x | y |\n|---|--:|\n" + rows("| {x} | {y} |"), "pipes"),
    "psql": (" x | y\n---+---\n" + rows(" {x} | {y}") + "(12 rows)\n", "(12 rows)"),
    "mysql": (
        "+---+---+\n| x | y |\n+---+---+\n" + rows("| {x} | {y} |") + "+---+---+\n",
        "pipes",
    ),
    "sep line": ("sep=;\n" + PLAIN.replace(",", ";"), None),
    "CRLF": (PLAIN.replace("\n", "\r\n"), None),
    "CR": (PLAIN.replace("\n", "\r"), None),
    "CR CR LF": (PLAIN.replace("\n", "\r\r\n"), None),
    "byte-order mark": ("\ufeff" + PLAIN, None),
    "no last line feed": (PLAIN.strip(), None),
    "padded": (" x , y \n" + rows(" {x} ,  {y} "), None),
    "quoted": ('"x","y"\n' + rows('"{x}", "{y}"'), None),
    "quoted, closing separator": ('"x","y"\n' + rows('"{x}","{y}",'), None),
    "line breaks": ("x,y,note\n" + rows('{x},{y},"a\n7,7,""b"""'), "several lines"),
    "inches and hashes": ("note,x,y\n" + rows('#{n} 12" pipe,{x},{y}'), None),
    "title": ("Sales of y by x\n\n" + PLAIN, "Skipped 1 line"),
    "padded details": ("Report,,\nYear,2024,\n,,\n" + NAMED, "Skipped 2 lines"),
    "details that name a column": ("Target,y\nMade,2024-03-01\n\n" + PLAIN, "Skipped 2 lines"),
    "comments": ("# x, y and more\n#\n# 1,2\n" + PLAIN, "Skipped 3 lines"),
    "header in a comment": ("# x y\n" + rows("{x} {y}"), None),
    "header in a tight comment": ("#x,y\n" + rows(), None),
    "comment below the header": ("x,y\n# from 2 scales\n" + rows(), None),
    "grouped header": (",measured,\n" + NAMED, "Skipped 1 line"),
    "units": ("x,y\nkg,EUR\n" + rows(), "--units-row"),
    "units with numbers": ("x,y\n1/s,(1000 t)\n" + rows(), "--units-row"),
    "unknown units": ("x,y\nfurlongs,guineas\n" + rows(), "--units-row"),
    "units beside text": ("shop,x,y\nname,[m/s],-\n" + rows("{shop},{x},{y}"), "--units-row"),
    "empty rows": (halves(PLAIN, "\n,\n  \n") + ",\n,\n\n", None),
    "closing separators": ("x,y,,\n" + rows("{x},{y},,"), None),
    "closing separators on rows": ("x,y\n" + rows("{x},{y},"), None),
    "closing separator on the header": ("x,y,\n" + rows(), None),
    "row names": ('"x","y"\n' + rows('"{n}",{x},{y}'), "--row-names"),
    "row names, last column empty": ('"x","y","z"\n' + rows('"{n}",{x},{y},'), "--row-names"),
    "bare row names": ("x\ty\n" + rows("{shop}\t{x}\t{y}"), "--row-names"),
    "pandas' index": (",x,y\n" + rows("{n},{x},{y}"), None),
    "joined": (halves(PLAIN, "x,y\n"), "repeats"),
    "joined, with titles": (
        "\ufeffSales\nx,y\nkg,g\n" + halves(rows(), "\ufeffSales\nx,y\nkg,g\n"),
        "repeats",
    ),
    "joined to an empty file": ("x,y\n" + PLAIN, "repeats"),
    "foot note": (PLAIN + "Provisional\n", "Provisional"),
    "foot notes": (NAMED + "\nAll figures in euros\nsee 2, 3\n* estimated\n", "3 lines"),
    "foot sentence": (NAMED + "Figures are not final\n", "not final"),
    "foot note like a row": (NAMED + "Source: Smith, Jones, 2020\n", "Smith"),
    "foot longer than the table": (PLAIN + "".join(f"Note: {n} a,\n" for n in range(15)), "15 l"),
    "export stamp": (NAMED + "\nExported,2024-03-01,\n", "Exported"),
    "end-of-file mark": (NAMED + "\x1a", "1 line"),
    "totals": (NAMED + f"Total,{SUM_X},{SUM_Y}\n", "totals on line 14"),
    "rounded totals": (NAMED + f"Sum:,{float(SUM_X):.0f},{float(SUM_Y):.0f}\n", "totals"),
    "totals of one column": (PLAIN + f"Total,{SUM_Y}\n", "totals"),
    "totals with no label": (NAMED + f",{SUM_X},{SUM_Y}\n", "totals"),
    "bare totals": (PLAIN + f"{SUM_X},{SUM_Y}\n", "totals"),
    "totals on top": (NAMED.replace("\n", f"\nWorld,{SUM_X},{SUM_Y}\n", 1), "totals on line 2"),
    "a remark after aligned numbers": ("x y\n" + rows("{x} {y}").strip() + "  not final\n", None),
    "totals in Finnish": (NAMED + f"Yhteensä,{SUM_X},{SUM_Y}\n", "totals"),
    "totals above a padded note": (NAMED + f"Total,{SUM_X},{SUM_Y}\nUnaudited,,\n", "totals"),
    "means": (NAMED + f"Average,{MEAN_X},{MEAN_Y}\n", "totals"),
    "means with no label": (NAMED + f",{MEAN_X},{MEAN_Y}\n", "totals"),
    "totals and means": (NAMED + f"Total,{SUM_X},{SUM_Y}\nMean,{MEAN_X},{MEAN_Y}\n", "totals"),
    "a shop called Total": (NAMED.replace("shop l", "Total"), None),
    "a shop called Total, and totals": (
        NAMED.replace("shop l", "Total") + f"Total,{SUM_X},{SUM_Y}\n",
        "totals on line 14",
    ),
    "a last row like a note": (NAMED.replace("shop l", "Alien: Covenant"), None),
    "a last row set apart": (NAMED.replace("shop l", "\n* shop l"), None),
    "a last row with a bad unused cell": (
        "shop,n,x,y\n" + rows("({shop}),{n},{x},{y}").replace("l),12", "l),lost"),
        None,
    ),
    "names": (" X ,Y\n" + rows(), None),
    "decimal commas": ("x;y\n" + rows("{x};{y}", comma, comma), "decimal comma"),
    "quoted decimal commas": ("x,y\n" + rows('"{x}","{y}"', comma, comma), "decimal comma"),
    "thousands": ("x,y\n" + rows('{x},"{y}"', y=grouped), "comma between thousands"),
    "Swiss thousands": ("x;y\n" + rows("{x};{y}", y=lambda y: grouped(y).replace(",", "'")), None),
    "spaced thousands": (
        "x;y\n" + rows("{x};{y} €", comma, lambda y: german(y).replace(".", "\u202f")),
        "'€'",
    ),
    "exponents": ("x,y\n" + rows("{x}e0,+{y}E+00"), None),
    "currency and unit": ("x,y\n" + rows('{x} kg,"${y}"', y=grouped), "'$'"),
    "percent": ("x,y\n" + rows("{x}%,{y}", lambda x: int(Fraction(x) * 100)), "--keep-percent"),
    "a German export": (EXPORT, "totals"),
}
