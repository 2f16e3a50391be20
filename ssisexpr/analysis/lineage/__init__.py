"""Where each column that packages write comes from, and where a column goes."""
