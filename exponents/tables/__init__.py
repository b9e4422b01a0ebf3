"""Results as columns, which the commands print and the plots draw."""
