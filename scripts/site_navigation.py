"""A hook for MkDocs, which lists the pages of docs/reference after the index of functions."""

from pathlib import Path


def on_config(config):
    docs = Path(config["docs_dir"])
    pages = sorted(page.relative_to(docs).as_posix() for page in docs.glob("reference/**/*.md"))
    reference = next(section["Reference"] for section in config["nav"] if "Reference" in section)
    if pages:
        reference.insert(reference.index("functions.md") + 1, {"In detail": pages})
    return config
