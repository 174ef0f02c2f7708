"""Static figures and HTML of results, and the report."""
