"""From files, frames and arrays to counts or a series."""
