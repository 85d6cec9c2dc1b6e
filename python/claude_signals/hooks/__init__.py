"""One module per hook, each with `handle(call)`: payload in, reply out.

Imports are most of a hook's cost. Use only the standard library, avoid `typing`, `dataclasses`,
`pathlib` and `subprocess`, and import the rest after deciding that there is work to do.
"""
