"""What the case page and the review page share: one stylesheet, and the scripts that both use."""
