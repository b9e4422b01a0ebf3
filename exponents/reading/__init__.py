"""Files, frames and arrays, read as counts or as a series. The library and commands share it."""
