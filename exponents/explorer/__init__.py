"""The app of `exponents explore`. It shows the library's results, and computes none itself."""
