"""What a policy's owner reads, answers and signs."""
