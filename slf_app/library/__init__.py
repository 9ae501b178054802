"""The library's face. Whatever `slf_app` exports from here stays as it is in later releases.

The engine is imported inside the functions, so that importing the package is instant.
"""
