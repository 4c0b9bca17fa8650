"""Rows of totals, subtotals and summary statistics, told from data by arithmetic.

`ledger` notes what the arithmetic needs while the blocks go by. At the file's end, `summaries` and
`sums` look for rows that other rows explain, `chance` says how often data would match as well, and
`verdict` leaves them out or refuses.
"""
