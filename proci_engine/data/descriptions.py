"""Column descriptions from a pasted codebook."""

from collections.abc import Sequence

SEPARATORS = " \t:;,=|-\u2013\u2014"


def parse_descriptions(pasted: str, columns: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """Descriptions from lines that start with a column's name, and the lines that start with none."""
    longest_first = sorted(columns, key=len, reverse=True)
    found, unmatched = {}, []
    for line in filter(None, (line.strip().lstrip("\"'") for line in pasted.splitlines())):
        for name in longest_first:
            rest = line[len(name) :].lstrip("\"'")
            description = rest.lstrip(SEPARATORS).strip('"')
            if line.casefold().startswith(name.casefold()) and description and rest[0] in SEPARATORS:
                found[name] = description
                break
        else:
            unmatched.append(line)
    return found, unmatched
