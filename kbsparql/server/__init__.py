"""`kbsparql serve`: the SPARQL endpoint, predictions over HTTP, and the page."""
