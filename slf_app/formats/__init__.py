"""The file formats, one a module. `reader` and `writer` hold the tables that register them."""
