"""Why a fit should not be believed: each finding gives the evidence, and what to type next."""
