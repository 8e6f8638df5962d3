"""srg-lang, the language of symbolic reasoning graphs: read into the policy model, and written."""
