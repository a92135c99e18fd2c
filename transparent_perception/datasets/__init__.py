"""Labelled folders as samples, without torch."""
