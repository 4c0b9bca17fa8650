"""Imports run one way."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import linreg_cli

PACKAGE = Path(linreg_cli.__file__).parent
TOP_DOWN = [
    {"__main__"},
    {"cli", "api", "estimator"},
    {"estimator_input"},
    {"render"},
    {"jobs"},
    {"explaining", "gate", "scenes"},
    {"model"},
    {"findings"},
    {"inference"},
    {"residual_pass"},
    {"fitting"},
    {"first_pass"},
    {"encoding"},
    {"running"},
    {"reading", "terms"},
    {"exact"},
    {"data", "files", "options", "results"},
    {"errors", "group_labels", "structs", "wording", "version"},
]
NUMERICS = ("data", "exact", "fitting", "residual_pass", "inference")


def imports():
    """For each module, all that it imports, late imports included."""
    found = {}
    for path in PACKAGE.rglob("*.py"):
        names = found[".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)] = set()
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                names.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                names.update([node.module], (f"{node.module}.{a.name}" for a in node.names))
    del found["linreg_cli.__init__"]
    return found


def test_a_layer_imports_only_those_below_it():
    depth = {name: at for at, layer in enumerate(TOP_DOWN) for name in layer}
    upward = [
        (module, name)
        for module, names in imports().items()
        for name in names
        if name.startswith("linreg_cli.")
        if (own := module.split(".")[1]) != (other := name.split(".")[1])
        if depth[other] <= depth[own]
    ]
    assert upward == []


def test_no_modules_import_each_other():
    order = list(TopologicalSorter(imports()).static_order())  # raises on a cycle
    assert order.index("linreg_cli.fitting.descent") < order.index("linreg_cli.cli.main")


def test_the_numerics_know_nothing_of_files_or_terminals():
    used = [names for module, names in imports().items() if module.split(".")[1] in NUMERICS]
    used.remove(imports()["linreg_cli.data.labels"])  # it takes pandas' hash tables
    libraries = {name.split(".")[0] for names in used for name in names}
    assert "numpy" in libraries
    assert not libraries & {"pandas", "rich", "typer", "io", "os", "pathlib"}
    assert not [name for names in used for name in names if name.startswith("linreg_cli.reading")]
