"""A CSV file as a source, with all that has to be guessed about its layout."""
