"""A policy engine on clingo: sound verdicts on partial facts, with minimal explanations."""
