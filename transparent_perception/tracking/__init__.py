"""What lasts between frames: object ids, and remembered glass."""
