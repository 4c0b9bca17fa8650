"""A page as GitHub-flavoured Markdown."""

import re

from linreg_cli.render.document import Page, PageTable, Paragraph, Remarks
from linreg_cli.wording import printable

# An underscore within a word is no markup, so sepal_length stays easy to read.
MARKUP = re.compile(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])")
# GitHub finds mentions, issues and addresses in the rendered text, so only a code span stops them.
LINKED = re.compile(r"@|#\d|\bGH-\d|://|www\.", re.IGNORECASE)
WORD = re.compile(r"[^\s`|]+|[`|]")  # a backtick would end a span, and a bar its table's cell
ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;"})


def as_markdown(page: Page) -> str:
    return "\n\n".join(map(_part, page)) + "\n"


def _escaped(text: str) -> str:
    return WORD.sub(lambda word: _escaped_word(word[0]), printable(text))


def _escaped_word(word: str) -> str:
    if LINKED.search(word):
        return f"`{word}`"
    return MARKUP.sub(r"\\\g<0>", word).translate(ENTITIES)


def _part(part: Paragraph | PageTable | Remarks) -> str:
    if isinstance(part, Paragraph):
        return (
            _escaped(part.text) if part.tone in ("plain", "quiet") else f"**{_escaped(part.text)}**"
        )
    lines = [f"### {_escaped(part.title)}", ""] if part.title else []
    if isinstance(part, Remarks):
        for item in part.items:
            tag = f"**{_escaped(item.tag)}:** " if item.tag else ""
            lines.append(f"- {tag}{_escaped(item.text)}")
    else:
        columns = [
            [_escaped(each.heading), "---:" if each.numeric else "---", *map(_escaped, each.cells)]
            for each in part.columns
        ]
        lines += [f"| {' | '.join(row)} |" for row in zip(*columns, strict=True)]
    return "\n".join(lines)
