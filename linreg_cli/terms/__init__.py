"""The expression language, and the design that a model's terms describe.

Text goes through `tokens` and `parser` to a `tree`. `syntax` reads lists of terms with that parser,
`design` binds them to the header, and `columns` expands them once the levels are known.
"""
