"""Rendered rooms and tables with true labels and depth. Needs Mitsuba, but not torch."""
