"""The model file: its schema, and the migrations from released formats."""
