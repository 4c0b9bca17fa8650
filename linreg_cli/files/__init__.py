"""Writing files: each appears whole or not at all."""
