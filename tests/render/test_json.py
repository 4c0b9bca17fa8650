import numpy as np
import orjson
import pandas as pd
import pytest

from linreg_cli.render.formats import GROUPS_AT_ONCE


@pytest.mark.parametrize("groups", [1, GROUPS_AT_ONCE, 2 * GROUPS_AT_ONCE + 1])
def test_groups_written_in_pieces_make_one_document(linreg, write, groups):
    names = [f'{at} "groups": [] ]' for at in range(groups)]
    x, y = np.random.default_rng(0).normal(size=(2, 4 * groups))
    data = write(pd.DataFrame({"x": x, "y": y, "groups": names * 4}).to_csv(index=False))
    run = linreg("fit", data, "--y", "y", "--x", "x", "--by", "groups", "--format", "json")
    assert {each["group"]["groups"] for each in run.json["groups"]} == set(names)
    assert run.out == orjson.dumps(run.json, option=orjson.OPT_INDENT_2).decode() + "\n"
