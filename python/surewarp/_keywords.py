"""The library's messages name flags of the program. Here they become the package's keywords."""

import re
from collections.abc import Iterable

_SHARED = {
    "--device": "device",
    "--device-memory": "device_memory",
    "--memory": "memory",
    "--threads": "threads",
}
_TABLES = _SHARED | {
    "--columns": "columns",
    "--comments": "comments=True",
    "--header": "header=True",
    "--no-comments": "comments=False",
    "--no-header": "header=False",
    "--separator": "separator",
}
KEYWORDS = {
    "components": _TABLES
    | {
        "--all-ids": "all_ids=True",
        "--bipartite": "bipartite=True",
        "--drop-na": "keep_na=False",
        "--drop-zeros": "drop_zeros=True",
        "--format": "format",
        "--keep-na": "keep_na=True",
        "--labels": "labels_file",
        "--largest": "largest_file",
        "--min-weight": "min_weight",
        "--names": "names=True",
        "--strong": "strong=True",
        "--topological": "topological=True",
        "--verify": "verify=True",
        "--vertex-column": "vertex_column",
        "--vertices": "vertices",
        "--weight": "weight",
    },
    "index": _SHARED
    | {
        "--crc": "crc=True",
        "--format": "formats",
        "--ftabchars": "ftabchars",
        "--large-index": "large_index=True",
        "--max-length": "max_length",
        "--meth": "meth=True",
        "--no-0123": "no_0123=True",
        "--offrate": "offrate",
        "--sample-bits": "sample_bits",
        "--seed": "seed",
        "--verify": "verify=True",
        "--word-packing": "word_packing=True",
        "-p": "prefix",
    },
    "mersenne": _SHARED | {"--arithmetic": "arithmetic"},
    "scan": _SHARED
    | {
        "--exclusive": "exclusive=True",
        "--include-initial": "include_initial=True",
        "--reverse": "reverse=True",
        "--verify": "verify=True",
        "--wrap": "wrap=True",
    },
    "separation": _TABLES | {"--cut": "cut=True", "--model": "version", "-p": "script_arguments"},
}

# A user's text, which may itself hold quotes, as in 'it's' and 'the dogs' bowl'.
_QUOTED = r"(?<!\w)'(?:[^']|'(?=\w)|'(?=[^']*[^\s']'(?!\w)))*'"
# What follows a flag as its value, and is not just the sentence's next word.
_COLUMN = r"'[^']*'|\w+(?=$|,| or )"
_VALUES = {
    "--arithmetic": r"auto|fp64|integer",
    "--columns": r"\w+(?:,\w+)+",
    "--device": r"auto|cpu|gpu|all|\d+(?:,\d+)*|(?:cuda|opencl)(?::\w+)+",
    "--format": r"mtx|edges|csv|dimacs|metis|npz|bwa-mem2|bwa|nvbwt|bowtie2|minibwa",
    "--model": r"\d[.\d]*\d",
    "--separator": r"tab|space|'.'",
    "--vertex-column": _COLUMN,
    "--weight": _COLUMN,
    "-p": r"PREFIX|(?<=as in -p ).+",
}


def _literal(flag: str, value: str) -> str:
    value = value[1:-1] if value.startswith("'") else value
    if flag == "--columns":
        return repr(tuple(int(part) if part.isdigit() else part for part in value.split(",")))
    if flag == "--separator":
        return repr({"tab": "\t", "space": " "}.get(value, value))
    return (
        value
        if value == "PREFIX"
        or (flag in ("--device", "--vertex-column", "--weight") and value.isdigit())
        else repr(value)
    )


def with_keywords(message: str, job: str, given: Iterable[str]) -> str:
    """Quoted text stays as it is, and so do the strings that the caller has `given`."""
    message = message.replace("`surewarp devices`", "`surewarp.cards()`")
    if "-" not in message:
        return message
    flags = "|".join(
        f"{flag}(?: (?:{_VALUES[flag]}))?" if flag in _VALUES else flag for flag in KEYWORDS[job]
    )
    advice = rf"(?<![^\s(])(?:{flags})(?![-\w/=]|\.\w)"
    kept = [rf"(?<!pass ){re.escape(text)}" for text in given if re.search(advice, text)]

    def reworded(match: re.Match[str]) -> str:
        if match["advice"] is None:
            return match[0]
        flag, _, value = match[0].partition(" ")
        return f"`{KEYWORDS[job][flag]}{'=' + _literal(flag, value) if value else ''}`"

    return re.sub("|".join([*kept, _QUOTED, f"(?P<advice>{advice})"]), reworded, message)
