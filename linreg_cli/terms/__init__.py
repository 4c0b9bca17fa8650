"""The term language: its syntax, the design that it describes, and how rows are encoded."""
