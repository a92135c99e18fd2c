"""Photos, videos and bags in; results and reports out."""
