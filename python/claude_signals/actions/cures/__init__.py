"""Cures: small changes to the person's set-up that remove a pattern's cause.

Each cure is a module with one function, `make`, which `offers` lists by name. It makes its changes
through a `Draft`, so showing them as a diff, applying and undoing them need no code of its own.
"""
