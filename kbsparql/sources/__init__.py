"""Where knowledge comes from: dumps, endpoints, city lists and gazetteers."""
