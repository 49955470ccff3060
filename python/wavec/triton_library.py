"""Prints the path for `TRITON_AMD_CODEGEN_PATH`: `python -m wavec.triton_library`."""

from . import _native

if __name__ == "__main__":
    print(_native.__file__)
