"""What authors use as they write: `fmt` and the language server."""
