"""The lessons of `exponents explore`: web pages, each rendered from its address alone."""
