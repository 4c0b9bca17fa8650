"""Follow a finding's advice as a user would."""

import re
import shlex

import numpy as np
import pandas as pd

from linreg_cli import fit

OPTION = re.compile(r"--(?:x|y|se|cluster) (?:'[^']*'|[^\s;]+)")


def said(frame, code, **options):
    return next((f.message for f in fit(frame, y="y", **options).findings if f.code == code), None)


def findings(linreg, *command):
    return {f["code"]: f["message"] for f in linreg(*command, "--format", "json").json["findings"]}


def following(command, choice):
    """A new target takes the place of the old one. All else is added."""
    if choice[0] != "--y":
        return [*command, *choice]
    at = command.index("--y")
    return [*command[:at], *choice, *command[at + 2 :]]


def choices(message):
    """The arguments of each thing that it offers."""
    each = (" ".join(OPTION.findall(part)) for part in message.split(" or "))
    return [shlex.split(options) for options in each if options]


def line(rows=200, seed=0):
    """An exact line, and noise to add to it. x runs in row order."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"x": np.sort(random.uniform(1, 10, rows)), "z": random.normal(size=rows)})
    return frame.assign(y=frame.x + frame.z), random.normal(size=rows)
