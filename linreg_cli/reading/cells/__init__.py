"""Text as numbers, dates, levels and gaps: for a file's cells and a frame's strings alike."""
