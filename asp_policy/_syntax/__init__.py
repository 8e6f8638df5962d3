"""Text to trees: rules, annotations, claims, srg-lang, JSON and YAML."""
