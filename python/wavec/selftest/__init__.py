"""Runs random programs on the local GPU, and compares with the IR interpreter.

Run it as `python -m wavec.selftest`. It needs tinygrad, whose AMD device starts the kernels.
"""
