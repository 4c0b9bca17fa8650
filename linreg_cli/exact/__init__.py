"""Arithmetic that does not round. Read the files in this order:

digits.py       a column of numbers as a few columns of small integers
monomials.py    the digits of the model's columns: variables, their powers and products
products.py     the sums of products of those digits, over some rows; `data/segments.py` has the
                tiling that makes each sum exact
digit_sums.py   the total of those sums over all rows, put together as X'WX
rational.py     the matrices of fractions that come out
long_floats.py  their products in float64 with spare digits, where that is enough
moments.py      what follows from X'WX alone
"""
