"""What packages do, as text, as JSON and as a web page."""
