"""Findings and source that the tests of the report formats share."""
from journals import finding, frame, site

HOSTILE = "<img src=x onerror=alert(1)>&\"']]></script><!--[a](b){0}\x01\x1b\n\ufffe\u202e\u00e9"
LEGIBLE = r"""<img src=x onerror=alert(1)>&"']]></script><!--[a](b){0}\x01\x1b\x0a\ufffe\u202e"""
LEGIBLE += "\u00e9"


def hostile_finding(**changes):
    place = {**frame(2), "file": HOSTILE, "function": HOSTILE, "module": HOSTILE}
    texts = {"label": HOSTILE, "call": HOSTILE, "source": HOSTILE, "detail": HOSTILE}
    sites = [site(2, stack=[place, place], **texts) | place] * 2
    return finding(2, rule=HOSTILE, message=HOSTILE, hint=HOSTILE, window=HOSTILE, sites=sites,
                   **changes)


def site_in(file, line=88, **changes):
    place = {**frame(line), "file": str(file)}
    return {**site(line), **place, "stack": [place], **changes}


def write_source(root, put_at=88):
    """The file that `site` names."""
    path = root / "src" / "halo.c"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join("    MPI_Put(edge);\n" if line == put_at else f"line {line}\n"
                            for line in range(1, 101)))
    return path
