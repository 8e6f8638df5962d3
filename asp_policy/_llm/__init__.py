"""The one client through which a language model is called."""
