"""Writes docs/options.md from the commands themselves. A test holds the page to this."""

from pathlib import Path

import typer

from linreg_cli.cli.main import make_app


def page():
    commands = typer.main.get_command(make_app()).commands
    panels = {}
    for name, command in commands.items():
        for option in (each for each in command.params if each.param_type_name == "option"):
            usage = f"{', '.join(option.opts)} {option.metavar}".strip()
            default = f" Default: {option.default[0]}." if option.show_default else ""
            rows = panels.setdefault(option.rich_help_panel, {})
            rows.setdefault((usage, option.help + default), []).append(name)
    lines = ["# Options", "", "`python docs/make_options.py` writes this page from the commands."]
    for panel, rows in panels.items():
        lines += ["", f"## {panel}", "", "| Option | Meaning | Commands |", "|---|---|---|"]
        for (usage, meaning), names in rows.items():
            cells = (f"`{usage}`", meaning.replace("*", "\\*"), ", ".join(names))
            lines.append("| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("options.md").write_text(page(), encoding="utf-8")
