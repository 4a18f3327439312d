"""Names from users' files stay text, in figures and in LaTeX."""

import re

from matplotlib.mathtext import MathTextParser

from .runs import Run

COMMANDS = (
    "alpha beta gamma delta epsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi chi "
    "psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega ell odot ln log mathrm mathcal"
).split()
SYMBOL = re.compile(
    rf"(?:\\(?:{'|'.join(COMMANDS)})(?![A-Za-z])|\\_|(?!\^\^)[\w{{}}^,()/*+ -])+", re.A
)
ESCAPES = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{character: "\\" + character for character in "&%$#_{}"},
    **{character: "{" + character + "}" for character in "[]*"},
}
UNITS = {"Msun": r"$M_\odot$", "1/Gpc^3/yr": r"Gpc$^{-3}$ yr$^{-1}$"}


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def for_latex(text: str) -> str:
    return "".join(ESCAPES.get(character, character) for character in printable(text))


def for_figure(text: str) -> str:
    return printable(text).replace("$", r"\$")


def _attribute(runs: list[Run], name: str, key: str) -> str:
    given = (run.attributes[name][key] for run in runs if name in run.attributes)
    return next(given, {"latex": "H_0", "units": "km/s/Mpc"}[key] if name == "H0" else "")


def unit(runs: list[Run], name: str) -> str:
    return _attribute(runs, name, "units")


def label(runs: list[Run], name: str, in_figure: bool = True, with_unit: bool = True) -> str:
    """A parameter's symbol if it is plain mathematics, and otherwise its name."""
    escape = for_figure if in_figure else for_latex
    text = escape(name)
    if SYMBOL.fullmatch(symbol := _attribute(runs, name, "latex")):
        try:
            MathTextParser("path").parse(f"${symbol}$")
            text = f"${symbol}$"
        except ValueError:
            pass
    own = unit(runs, name) if with_unit else ""
    return f"{text} ({UNITS.get(own) or escape(own)})" if own else text
