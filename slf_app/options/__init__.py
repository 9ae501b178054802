"""Every option, declared once. Flags, forms and stored records are all made from these classes.

Nothing here imports the engine, so that `slf --help` is instant.
"""
