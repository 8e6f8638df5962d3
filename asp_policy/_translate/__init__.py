"""`translate`: a model drafts a policy from a document, and the solver checks the drafts."""
