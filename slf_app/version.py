"""The one place of the version, so that inner code need not import the whole package."""

VERSION = "1.2.0"
