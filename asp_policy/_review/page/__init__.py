"""The page that a policy's owner reads."""
