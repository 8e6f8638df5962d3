"""A policy in other forms: as a picture, and srg-lang as annotated clingo."""
