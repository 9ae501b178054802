"""The formats, which `registry` lists. `reader`, `blocks`, `writer` and `rewriting` use them."""
