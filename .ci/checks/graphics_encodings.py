"""The graphics instructions in llc-22's code must assemble and disassemble as llvm-mc-22 has them.

Random words seldom hit the forms that compilers write, so these are taken from real shaders.
"""

import re
import subprocess
import sys

sys.path.insert(0, "../shared/tools")
import cases
from encodings_check import run_mc

GRAPHICS = re.compile(
    r"^\t((?:image_|exp|v_interp|l?ds_param|l?ds_direct|t?buffer_\w*format|s_sendmsg|ds_ordered).*)",
    re.MULTILINE,
)


def graphics_lines(case: cases.Case, mcpu: str) -> list[str]:
    flags = [f"-mtriple={case.triple}", f"-mcpu={mcpu}", f"-mattr={case.mattr}"]
    command = ["llc-22", *flags, str(case.ir), "-o", "-"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return [line.split(";")[0].strip() for line in GRAPHICS.findall(done.stdout)]


def main() -> int:
    args = cases.corpus_parser(__doc__).parse_args(["--llc", "llc-22", *sys.argv[1:]])
    found = cases.find(args.paths, args.mcpu, args.every)
    text = "\n".join(sorted({line for case in found for line in graphics_lines(case, args.mcpu)}))
    expected = run_mc("llvm-mc-22", args.mcpu, text)
    blocks = "\n".join(f"[{code}]" for _, code in expected)
    assembled = {code for _, code in run_mc("wavec-mc", args.mcpu, text)}
    missing = {(line, code) for line, code in expected if code not in assembled}
    printed = [run_mc(mc, args.mcpu, blocks, "-disassemble") for mc in ("llvm-mc-22", "wavec-mc")]
    misprinted = set(printed[0]) - set(printed[1])
    for verb, wrong in ("assembled", missing), ("disassembled", misprinted):
        for line, code in sorted(wrong)[:20]:
            print(f"not {verb} alike: {line} = [{code}]")
    agreeing = len(expected) - len({code for _, code in missing | misprinted})
    print(f"{args.mcpu}: {agreeing} of {len(expected)} graphics lines agree both ways")
    return int(bool(missing or misprinted) or not expected)


if __name__ == "__main__":
    sys.exit(main())
