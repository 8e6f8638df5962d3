"""The typed, immutable policy, with its values, built-ins and load checks. It knows no solver."""
