"""What a fit leaves behind: its results, the model that predicts, and the saved file."""
