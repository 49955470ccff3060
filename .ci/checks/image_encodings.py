"""`encodings_check.py` with the same options, on the image instructions that it leaves out."""

import random
import re
import sys

sys.path.insert(0, "../shared/tools")
import encodings_check

# MIMG, and gfx12's VIMAGE and VSAMPLE.
PREFIXES = (0xF0000000, 0xF0000000, 0xD0000000, 0xE4000000)


def image_words(rng: random.Random) -> str:
    """Five words, then padding. Unused fields must be zero, so most draws thin out the bits."""

    def thinned() -> int:
        word = rng.getrandbits(32)
        for _ in range(rng.choice((0, 1, 2, 6))):
            word &= rng.getrandbits(32)
        return word

    prefix = rng.choice(PREFIXES)
    wide = 0x03FC0F00 if prefix == PREFIXES[0] else 0x03DFC000
    words = [prefix | rng.getrandbits(32) & wide | thinned() & 0x03FFFFFF & ~wide]
    words += [thinned() for _ in range(4)]
    return f".long {', '.join(map(str, words))}\n.fill 3, 4, 0xbf800000\n"


encodings_check.random_words = image_words
encodings_check.EXOTIC = re.compile(r"^(?!image_)|^image_bvh|/\*|ttmp|null")
sys.exit(encodings_check.main())
