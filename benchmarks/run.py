"""Time linreg beside its peers, as whole processes, and print a Markdown table.

Exits 1 if a target is missed, a command fails, or two answers differ.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import report
from commands import HERE, Command, version
from measure import Failure, Outcome, measure, measure_each
from workloads import WORKLOADS, Workload

BY_NAME = {workload.name: workload for workload in WORKLOADS}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help="default: all of them")
    parser.add_argument(
        "--repeat", type=int, default=3, metavar="N", help="timed runs after a warm-up (default: 3)"
    )
    parser.add_argument(
        "--data",
        type=Path,
        default=Path(tempfile.gettempdir(), "linreg-benchmarks"),
        metavar="DIR",
        help="where the generated files are kept, about 5 GB in all (default: %(default)s)",
    )
    parser.add_argument("--only-linreg", action="store_true", help="leave out the other tools")
    parser.add_argument("--list", action="store_true", help="describe the workloads and stop")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.workloads if name not in BY_NAME]:
        parser.error(f"no workload is named {', '.join(unknown)}; --list shows them")
    if arguments.repeat < 1:
        parser.error("--repeat must be at least 1")
    return arguments


def without_peers(workload: Workload) -> Workload:
    rivals = [rival for rival in workload.rivals if rival.command.tool == "linreg"]
    return replace(workload, rivals=rivals)


def timed_commands(workload: Workload) -> list[Command]:
    return [workload.command, *(rival.command for rival in workload.rivals)]


def generate_data(workloads: list[Workload], folder: Path) -> None:
    commands = [command for workload in workloads for command in timed_commands(workload)]
    commands += [workload.setup for workload in workloads if workload.setup]
    names = sorted({name for command in commands for name in command.data_files})
    folder.mkdir(parents=True, exist_ok=True)
    # In a process of its own, or its memory would count towards every later peak.
    if subprocess.run([sys.executable, HERE / "datasets.py", folder, *names]).returncode != 0:
        sys.exit("Could not write the data. It needs polars: pip install '.[benchmarks]'")


def run(workload: Workload, folder: Path, repeat: int) -> dict[Command, Outcome]:
    commands = [command for command in timed_commands(workload) if version(command.tool)]
    if workload.setup and version("linreg"):
        outcome = measure(workload.setup, folder)
        if isinstance(outcome, Failure):
            return measure_each(commands[1:], folder, repeat) | {workload.command: outcome}
    return measure_each(commands, folder, repeat)


def main() -> int:
    arguments = parse_arguments()
    workloads = [BY_NAME[name] for name in arguments.workloads] or WORKLOADS
    if arguments.list:
        for workload in workloads:
            print(f"{workload.name:16}{workload.description}")
        return 0
    if arguments.only_linreg:
        workloads = [without_peers(workload) for workload in workloads]
    generate_data(workloads, arguments.data)

    all_met = True
    print(report.HEADER, flush=True)
    for workload in workloads:
        outcomes = run(workload, arguments.data, arguments.repeat)
        for command, outcome in outcomes.items():
            if isinstance(outcome, Failure):
                print(f"{workload.name}: {command.tool}: {outcome.message}", file=sys.stderr)
        rows = list(report.judge(workload, outcomes))
        all_met &= all(row.verdict.met is not False for row in rows)
        lines = report.markdown(workload.name, outcomes.get(workload.command), rows)
        print(*lines, sep="\n", flush=True)
    print(f"\n{report.environment(arguments.repeat)}")
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
