"""Threads change no result."""

from samples import random_frame

from linreg_cli import fit


def test_results_do_not_depend_on_the_threads(write, small_blocks):
    path = write(random_frame(2).to_csv(index=False))
    one, three = (fit(path, "y", "x*a", se="hac", cv=3, jobs=n).to_dict() for n in (1, 3))
    assert one == three
