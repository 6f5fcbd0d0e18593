"""Makes a table and a chart of what `benchmarks.steps` has measured."""

import json
import math
import sys
from html import escape
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from benchmarks.measure import print_table

LEGEND = {
    "descent": ("Inductor's coordinate descent", "#999999"),
    "optimized": ("optimized(), no search", "#56b4e9"),
    "tune": ("tune", "#0072b2"),
    "both": ("descent and tune", "#009e73"),
    "fast-math": ("tune with fast_math", "#e69f00"),
}
TIMES = ("triton_us", "card_us", "step_us")
BAR, LEFT, WIDTH = 14, 110, 560  # Pixels.


def report(file: Path) -> None:
    if not file.exists():
        sys.exit(f"{file} is missing: nothing has been measured")
    content = json.loads(file.read_text())
    models = {name: each["variants"] for name, each in content.items() if "variants" in each}
    machine = "; ".join({each["machine"] for each in content.values() if "machine" in each})
    print(f"\n{machine}\n")
    header = ["Model", "Variant", "Triton's kernels", "Card", "Step", "Loss", "Gradient's error"]
    print_table(
        [*header, "Winners applied"], (row for n in models for row in rows_of(n, models[n]))
    )
    static = [each for name, each in models.items() if "dynamic" not in name]
    for variant in (n for n in LEGEND if static and all(n in each for each in static)):
        mean = geometric_mean(speedup(each, variant) for each in static)
        print(f"{variant}: {mean:.3f} in Triton's kernels, over {len(static)} static models")
    for name, each in content.items():
        for variant, seconds in each.get("compile_seconds", {}).items():
            print(f"{name}, {variant}: {seconds} s for the first step with empty caches")
    file.with_suffix(".svg").write_text(chart(models, machine), encoding="utf-8")


def speedup(variants: dict[str, Any], variant: str, time: str = "triton_us") -> float:
    return variants["stock"][time] / variants[variant][time]


def rows_of(model: str, variants: dict[str, Any]) -> list[list[str]]:
    return [
        [
            model,
            variant,
            *(f"{row[n]:.0f} us, {speedup(variants, variant, n):.3f}" for n in TIMES),
            f"{row['loss']:.5f}",
            f"{row['gradient_error']:.1e}",
            f"{row['applied']} of {row['winners']}" if "winners" in row else "",
        ]
        for variant, row in variants.items()
    ]


def chart(models: dict[str, Any], machine: str) -> str:
    """A bar for each variant of each model, which starts at stock's speed."""
    bars = {m: {n: speedup(each, n) for n in LEGEND if n in each} for m, each in models.items()}
    gains = [1, 1.1, *(gain for each in bars.values() for gain in each.values())]
    least, most = math.floor(10 * min(gains)), math.ceil(10 * max(gains))

    def x(gain: float) -> float:
        return round(LEFT + WIDTH * (10 * gain - least) / (most - least), 1)

    def text(left: float, top: float, words: str, anchor: str = "start") -> str:
        return f'<text x="{left}" y="{top}" text-anchor="{anchor}">{escape(words)}</text>'

    def box(left: float, top: float, width: float, height: float, colour: str) -> str:
        return f'<rect x="{left}" y="{top}" width="{width:g}" height="{height}" fill="{colour}"/>'

    parts, y = [text(16, 22, f"Speed-up of Triton's kernels in a training step. {machine}")], 40
    for model, each in bars.items():
        parts.append(text(LEFT - 10, y + BAR * len(each) / 2 + 4, model, "end"))
        for variant, gain in each.items():
            parts.append(box(x(min(gain, 1)), y, abs(x(gain) - x(1)), BAR - 2, LEGEND[variant][1]))
            parts.append(text(x(max(gain, 1)) + 4, y + BAR - 4, f"{gain:.2f}"))
            y += BAR
        y += BAR
    grid = [
        box(x(n / 10), 34, 1, y - 34, "#444" if n == 10 else "#ddd") for n in range(least, most + 1)
    ]
    parts += (text(x(n / 10), y + 14, f"{n / 10:.1f}", "middle") for n in range(least, most + 1))
    left = 16
    for variant in (n for n in LEGEND if any(n in each for each in bars.values())):
        words, colour = LEGEND[variant]
        parts += box(left, y + 28, 12, 12, colour), text(left + 16, y + 38, words)
        left += 32 + 6 * len(words)
    size = f'width="{LEFT + WIDTH + 90}" height="{y + 52}"'
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    )
    return "\n".join((head, f'<rect {size} fill="white"/>', *grid, *parts, "</svg>\n"))
