"""A page's tables and paragraphs as LaTeX that needs no package."""

import re

from linreg_cli.render.document import Page, PageTable, Paragraph
from linreg_cli.wording import printable

# pdfLaTeX stops at these, unless they are named as symbols.
SYMBOLS = {
    "α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ε": "epsilon", "ζ": "zeta", "η": "eta",
    "θ": "theta", "κ": "kappa", "λ": "lambda", "μ": "mu", "ν": "nu", "ξ": "xi", "π": "pi",
    "ρ": "rho", "σ": "sigma", "τ": "tau", "φ": "phi", "χ": "chi", "ψ": "psi", "ω": "omega",
    "Δ": "Delta", "Σ": "Sigma", "Ω": "Omega", "≤": "leq", "≥": "geq", "≠": "neq",
}  # fmt: skip
ESCAPES = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*"}  # after \\, these would be read as its options
    | {sign: f"$\\{name}$" for sign, name in SYMBOLS.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "²": "$^2$",
        "−": "$-$",
    }
)
FIGURE = re.compile(r"(\(?)(<?-?[\d,.]+)(?:e([-+]\d+))?(\)?)(\**)")


def as_latex(page: Page) -> str:
    parts = [
        _tabular(part) if isinstance(part, PageTable) else _escaped(part.text)
        for part in page
        if isinstance(part, PageTable | Paragraph)
    ]
    return "\n\n".join(parts) + "\n"


def _escaped(text: str) -> str:
    return printable(text).translate(ESCAPES).replace("--", "-{}-")


def _figure(cell: str) -> str:
    """With a true minus sign, a power of ten, and raised stars."""
    if (match := FIGURE.fullmatch(cell)) is None:
        return _escaped(cell)
    opening, digits, exponent, closing, stars = match.groups()
    power = rf"\times10^{{{int(exponent)}}}" if exponent else ""
    raised = f"{{}}^{{{stars}}}" if stars else ""
    return f"${opening}{digits.replace(',', '{,}')}{power}{closing}{raised}$"


def _tabular(table: PageTable) -> str:
    columns = [map(_figure if each.numeric else _escaped, each.cells) for each in table.columns]
    body = [
        " & ".join(row) + r" \\" if any(row) else r"\hline" for row in zip(*columns, strict=True)
    ]
    alignment = "".join("c" if each.numeric else "l" for each in table.columns)
    heading = " & ".join(_escaped(each.heading) for each in table.columns) + r" \\"
    lines = [r"\hline", heading, r"\hline", *body, r"\hline"]
    return "\n".join([rf"\begin{{tabular}}{{{alignment}}}", *lines, r"\end{tabular}"])
