"""What each section of the HTML page shows, as data for its template."""
