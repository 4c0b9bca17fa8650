"""What `linreg check` judges: assertions, drift from a baseline, and config files."""
