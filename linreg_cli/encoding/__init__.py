"""Step 1, before any row is added up: the plan, and how a block becomes a model's rows."""
