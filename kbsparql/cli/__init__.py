"""The command line: options in, one API call, results out."""
