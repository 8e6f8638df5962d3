"""Random policies, and oracles for them that share no code with the package."""
