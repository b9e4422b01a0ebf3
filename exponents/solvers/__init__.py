"""Solvers. They know error events and KL balls, and nothing of the theorems."""
