"""Render docs/ as the offline pages that F1 opens.

setup.py does this at each install. `python docs/build_help.py` renews a checkout's pages.
"""

import re
import shutil
from html import escape
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

DOCS = Path(__file__).resolve().parent
HELP = Path("orangecontrib", "lrt", "help", "html")
FOR_TEACHERS = DOCS / "labs" / "answers.md"

# Orange looks a widget up by its name among the links under id="widgets".
SECTIONS = {"widgets": ("Widgets", "widgets"), "labs": ("Labs", "labs"), "more": ("Reference", "")}

STYLE = """
body { font: 15px/1.5 sans-serif; max-width: 56em; margin: 1em auto; padding: 0 1em;
       color: #222; background: #fff }
a { color: #a8480f }
img { max-width: 100% }
table { border-collapse: collapse; margin: 1em 0 }
th, td { border: 1px solid #ccc; padding: .3em .6em; text-align: left; vertical-align: top }
th, pre { background: #f5f5f5 }
pre { padding: .6em; overflow-x: auto }
@media print { nav { display: none } body { font-size: 11pt } }
"""


def document(title: str, body: str) -> str:
    # Orange reads the index as a tree of elements, so every tag is closed.
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8" />'
        '<meta name="viewport" content="width=device-width, initial-scale=1" />'
        f"<title>{escape(title)}</title><style>{STYLE}</style></head>\n"
        f"<body>\n{body}</body></html>\n"
    )


def plain_text(inline: Token) -> str:
    return "".join(child.content for child in inline.children or [])


def name_headings(tokens: list[Token]) -> list[str]:
    """Give the headings the anchors that GitHub does, and return their text."""
    headings: list[str] = []
    anchors: list[str] = []
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            headings.append(plain_text(tokens[at + 1]))
            anchor = re.sub(r"[^\w\- ]", "", headings[-1].lower()).replace(" ", "-")
            repeats = anchors.count(anchor)
            token.attrSet("id", f"{anchor}-{repeats}" if repeats else anchor)
            anchors.append(anchor)
    return headings


def relink(inline: Token, page: Path, output: Path) -> None:
    """Point links at the rendered pages, and copy the pictures that they need."""
    unlinked = False
    for token in inline.children or []:
        if token.type == "link_close" and unlinked:
            token.hidden, unlinked = True, False
        attribute = {"link_open": "href", "image": "src"}.get(token.type)
        if attribute is None:
            continue
        url = urlsplit(str(token.attrs[attribute]))
        if url.scheme or not url.path:
            continue
        target = (page.parent / unquote(url.path)).resolve()
        if not target.is_relative_to(DOCS) or target == FOR_TEACHERS:
            if token.type == "link_open":  # to a file that is not installed: keep the words
                token.hidden = unlinked = True
        elif target.suffix == ".md":
            token.attrSet(attribute, url._replace(path=url.path[:-2] + "html").geturl())
        elif target.is_file():
            copy = output / target.relative_to(DOCS)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(target, copy)


def render(page: Path, output: Path) -> str:
    """Write a page, and return its entry in the index."""
    markdown = MarkdownIt("commonmark").enable("table")
    tokens = markdown.parse(page.read_text(encoding="utf-8"))
    title = next(iter(name_headings(tokens)), page.stem)
    for token in tokens:
        relink(token, page, output)
    name = page.relative_to(DOCS).with_suffix(".html")
    home = f'<nav><a href="{"../" * (len(name.parts) - 1)}index.html">Logistic Trees</a></nav>\n'
    body = markdown.renderer.render(tokens, markdown.options, {})
    (output / name).parent.mkdir(parents=True, exist_ok=True)
    (output / name).write_text(document(title, home + body), encoding="utf-8")
    return f'<li><a href="{name.as_posix()}">{escape(title)}</a></li>\n'


def build(root: Path) -> None:
    """Write the pages into the package under `root`."""
    output = root / HELP
    shutil.rmtree(output, ignore_errors=True)
    body = "<h1>Logistic Trees</h1>\n"
    for anchor, (heading, folder) in SECTIONS.items():
        pages = sorted(set((DOCS / folder).glob("*.md")) - {FOR_TEACHERS}, key=lambda p: p.stem)
        entries = "".join(render(page, output) for page in pages)
        body += f'<section id="{anchor}"><h2>{heading}</h2><ul>\n{entries}</ul></section>\n'
    (output / "index.html").write_text(document("Logistic Trees", body), encoding="utf-8")


if __name__ == "__main__":
    build(DOCS.parent)
