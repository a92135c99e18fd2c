"""Score results against labels that may be partial."""
