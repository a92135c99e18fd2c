"""TOSQ and UQFormer on a shared trunk."""
