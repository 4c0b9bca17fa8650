"""The numerics: arrays in, arrays out. A leading axis runs over fits (groups or folds)."""
