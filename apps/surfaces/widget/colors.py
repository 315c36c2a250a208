"""Readable colours from any brand colour, by WCAG's measure of contrast."""

import re

READABLE = 4.5
WHITE, BLACK = "#ffffff", "#000000"
# The bubbles' backgrounds in widget.css, which are the hardest places to read a link in.
LIGHT_TINT, DARK_TINT = "#f1f3f6", "#262d38"

_HEX = re.compile(r"#?([0-9a-f]{3}|[0-9a-f]{6})")
_STEPS = 20


def clean_color(typed: str) -> str:
    if not (found := _HEX.fullmatch(typed.strip().lower())):
        raise ValueError(f"{typed[:30]!r} is not a colour. Give it in hexadecimal, such as #0f766e")
    return "#" + (found[1] if len(found[1]) == 6 else "".join(digit * 2 for digit in found[1]))


def palette(accent: str) -> dict[str, str]:
    """By the names of the style sheet's variables. One of black and white is readable on any colour."""
    return {
        "accent": accent,
        "on-accent": WHITE if contrast(accent, WHITE) >= READABLE else BLACK,
        "link-light": _readable_on(LIGHT_TINT, accent, towards=BLACK),
        "link-dark": _readable_on(DARK_TINT, accent, towards=WHITE),
    }


def contrast(first: str, second: str) -> float:
    darker, lighter = sorted(map(_luminance, (first, second)))
    return (lighter + 0.05) / (darker + 0.05)


def _readable_on(background: str, color: str, *, towards: str) -> str:
    shades = (_mixed(color, towards, step / _STEPS) for step in range(_STEPS + 1))
    return next(shade for shade in shades if contrast(shade, background) >= READABLE)


def _mixed(first: str, second: str, share: float) -> str:
    pairs = zip(_channels(first), _channels(second), strict=True)
    return "#" + bytes(round(start + (end - start) * share) for start, end in pairs).hex()


def _luminance(color: str) -> float:
    shares = [channel / 255 for channel in _channels(color)]
    red, green, blue = (
        each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in shares
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


def _channels(color: str) -> bytes:
    return bytes.fromhex(color[1:])
