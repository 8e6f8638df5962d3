"""Case files: reading them, running them, and proposing them."""
