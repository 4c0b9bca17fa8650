"""Cut an expression into tokens, one at a time.

The parser asks for each token, because a column's name may hold any sign: `J-D` is one token where
the header has that name, and three where it has `J` and `D`.
"""

import re
from collections.abc import Callable

from linreg_cli.errors import UsageError
from linreg_cli.wording import printable, quoted, sentence

IsColumn = Callable[[str], bool]

MOST_LENGTH = 200_000  # room for a list of as many columns as a model may have
# A name past these is found only alone or in backticks, which keeps a long list quick to read.
MOST_SIGNS_IN_A_NAME = 100
MOST_COMMAS_IN_A_NAME = 8

_ENDING = r"[-+*/^,:)<>=&|]|!=|(?<=[\s)])(?:and|or|in|not)\b|\Z"  # what may follow an operand
ENDING = re.compile(_ENDING)
AT_AN_END = rf"(?=\s*(?:{_ENDING}))"
BRACKET_OR_ENDING = re.compile(rf"\(|{_ENDING}")
DIGITS = r"(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
NUMBER = re.compile(rf"({DIGITS})\s*(%?){AT_AN_END}")
ENCLOSED = re.compile(r"""`(?:[^`]|``)+`|"(?:[^"]|"")*"|'(?:[^']|'')*'""")
WORD_FOR_SIGN = {"&": "and", "|": "or"}
SPACE = re.compile(r"\s*")
SEPARATORS = ",*:^"  # of a list of terms, from the loosest to the tightest


class Tokens:
    def __init__(self, text: str, is_column: IsColumn, what: str) -> None:
        """`what` is the text's role, such as "term", for messages."""
        self.text, self.is_column, self.what = text, is_column, what
        self.at = 0  # where the next token starts
        self.taken: list[str] = []
        self._columns: dict[int, str | None] = {}
        if len(text) > MOST_LENGTH:
            raise self.error(f"it is longer than {MOST_LENGTH:,} characters")
        self.at = self._past_spaces(0)

    def error(self, problem: str, at: int | None = None) -> UsageError:
        at = self.at if at is None else at
        rest = self.text[at:].strip()
        place = f"character {at + 1} ({quoted(rest[:20])})" if rest else "its end"
        if word := WORD_FOR_SIGN.get(rest[:1]):
            problem = f"write `{word}` in place of {rest[0]}"
        opening = f"Cannot read the {self.what} {quoted(self.text)} at {place}"
        return UsageError(sentence(f"{opening}: {printable(problem)}"))

    @property
    def next_character(self) -> str:
        return self.text[self.at : self.at + 1]

    def advance(self, token: str) -> str:
        self.taken.append(token)
        self.at = self._past_spaces(self.at + len(token))
        return token

    def peek(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        return re.compile(pattern).match(self.text, self.at)

    def take(self, pattern: str | re.Pattern[str]) -> re.Match[str] | None:
        if match := self.peek(pattern):
            self.advance(match[0])
        return match

    def take_sign(self, *signs: str) -> str | None:
        sign = next((sign for sign in signs if self.text.startswith(sign, self.at)), None)
        return sign and self.advance(sign)

    def take_word(self, word: str) -> bool:
        if found := self.take(rf"{word}\b"):
            self.taken[-1] = f" {word} "
        return found is not None

    def take_enclosed(self) -> str | None:
        """What stands in quotes or backticks. Inside them, the mark itself is written twice."""
        match = self.take(ENCLOSED)
        return match and match[0][1:-1].replace(match[0][0] * 2, match[0][0])

    def take_raw_argument(self) -> str:
        """All up to the bracket that closes a call. A [level] or a `name` may hold any sign."""
        depth, end = 0, self.text.rfind(")")
        for mark in re.compile(r"\[[^\[\]]*\]|`[^`]*`|[()]").finditer(self.text, self.at):
            if mark[0] == "(":
                depth += 1
            elif mark[0] == ")" and depth:
                depth -= 1
            elif mark[0] == ")" and re.compile(AT_AN_END).match(self.text, mark.end()):
                end = mark.start()
                break
        return self.advance(self.text[self.at : end].rstrip())

    def column_ahead(self) -> str | None:
        """The longest name of the header that starts here and ends where an operand can."""
        return self._column_at(self.at)

    def take_unknown_name(self) -> str:
        """A name that the header lacks, as whole as may be, for the header to offer its nearest."""
        for end in self._ends(self.at):
            sign = self.text[end : end + 1]
            if sign in ("", ")", *SEPARATORS):
                break
            ending = ENDING.match(self.text, end)
            after = self._past_spaces(ending.end() if ending else end)
            if self._column_at(after) or re.compile(rf"[`'\"=(]|{DIGITS}").match(self.text, after):
                break
        return self.advance(self.text[self.at : end].rstrip())

    def _past_spaces(self, at: int) -> int:
        match = SPACE.match(self.text, at)
        return match.end() if match else at

    def _ends(self, start: int) -> list[int]:
        """Where a name that starts here could end, outside any brackets of its own."""
        ends: list[int] = []
        depth = commas = 0
        for mark in BRACKET_OR_ENDING.finditer(self.text, start):
            if mark[0] == "(":
                depth += 1
            elif depth and mark[0]:
                depth -= mark[0] == ")"
            elif mark.start() > start or not mark[0]:
                ends.append(mark.start())
                commas += mark[0] == ","
                is_long = commas > MOST_COMMAS_IN_A_NAME or len(ends) > MOST_SIGNS_IN_A_NAME
                if mark[0] == ")" or is_long:
                    break
        return ends

    def _column_at(self, start: int) -> str | None:
        if start not in self._columns:
            ends = self._ends(start)
            if not self.taken and start == self.at:
                ends.append(len(self.text))
            names = [self.text[start:end].rstrip() for end in ends]
            found = [name for name in names if name and self.is_column(name)]
            whole = [name for name in found if not self._straddles(start, name, found)]
            self._columns[start] = whole[-1] if whole else None
        return self._columns[start]

    def _straddles(self, start: int, name: str, found: list[str]) -> bool:
        """With the columns `a`, `b` and `a:b`, the term `a:b:c` multiplies three, not two."""
        before = self.text[:start].rstrip()[-1:]
        after = self.text[start + len(name) :].lstrip()[:1]
        if before == "(":  # terms are listed and crossed only outside brackets
            return False
        for shorter in found:
            sign = name[len(shorter) :].lstrip()[:1]
            if sign in (",", "*", ":"):
                as_tight = set(SEPARATORS[SEPARATORS.index(sign) :])
                if as_tight & {before, after}:
                    return True
        return False
