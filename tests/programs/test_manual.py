"""The manual's examples work as written, its quotations are true, and its links lead somewhere."""

import os
import re
import unittest

from harness import ROOT, ProgramTest
from manual import INTERPRETERS, Reader, blocks_of, is_printed, is_quoted, pages, prose_of

# The reference is generated, and has tests of its own.
REFERENCE = {ROOT / "docs" / name for name in ("flags.md", "functions.md", "language.md")}
REFERENCE |= set(ROOT.glob("docs/reference/*.md"))
GUIDES = [page for page in pages() if page not in REFERENCE]
LINK = re.compile(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)")


def scripted_languages(page):
    return {block.language for block in blocks_of(page) if block.mark is None} & INTERPRETERS.keys()


def anchors_of(page):
    """Those that GitHub and the site both make of the headings. The site joins a run of dashes into one."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page).lower())
    slugs = {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings}
    return {slug for slug in slugs if "--" not in slug} | set(re.findall(r'<a id="([^"]+)"', page.read_text()))


class Examples(ProgramTest):
    def test_the_commands_print_what_the_pages_show(self):
        for page in GUIDES:
            if not scripted_languages(page):
                with self.subTest(page.name):
                    Reader(self.folder / page.stem).follow(page)

    @unittest.skipUnless(os.environ.get("ADMB_HAS_BINDINGS"), "scripts/check-bindings installs the packages")
    def test_the_examples_in_r_and_python(self):
        for page in GUIDES:
            for language in scripted_languages(page):
                with self.subTest(page.name):
                    Reader(self.folder / f"{page.stem}-{language}").follow(page, language)


class Text(unittest.TestCase):
    def test_each_block_is_run_or_says_why_not(self):
        for page in GUIDES:
            self.assertNotIn("```", prose_of(page), page.name)
            for block in blocks_of(page):
                with self.subTest(block.place):
                    self.assertTrue(block.mark or block.language in ("console", *INTERPRETERS))

    def test_each_saved_template_is_built(self):
        for page in GUIDES:
            for block in blocks_of(page):
                if block.mark == "file" and block.argument.endswith(".tpl"):
                    self.assertIn(f"$ admb {block.argument.removesuffix('.tpl')}\n", page.read_text(), block.place)

    def test_quotations_are_in_their_files(self):
        for page in GUIDES:
            for block in blocks_of(page):
                if block.mark == "from":
                    self.assertTrue(is_quoted(block.text, (ROOT / block.argument).read_text()), block.place)

    def test_the_messages_of_troubleshooting_are_in_the_source(self):
        source = "".join(file.read_text() for file in ROOT.glob("admb/**/*.[ch]pp"))
        source = re.sub(r'"\s*\n\s*"', "", source).replace('\\"', '"')
        messages = re.findall(r"\*\*`(.*?)`\*\*", (ROOT / "docs/troubleshooting.md").read_text())
        self.assertTrue(messages)
        missing = [part for message in messages for part in message.split("...") if part.strip() not in source]
        self.assertEqual(missing, [])

    def test_links_and_anchors(self):
        for page in pages():
            for file, anchor in LINK.findall(re.sub(r"`[^`\n]*`", "", prose_of(page))):
                with self.subTest(page=page.name, link=f"{file}#{anchor}"):
                    target = page.parent / file if file else page
                    self.assertTrue(target.exists())
                    self.assertTrue(not anchor or anchor in anchors_of(target))

    def test_each_page_is_listed(self):
        for listing in ("README.md", "docs/index.md", "mkdocs.yml"):
            listed = {"index.md", *re.findall(r"[\w-]+\.md", (ROOT / listing).read_text())}
            self.assertEqual({page.name for page in ROOT.glob("docs/*.md")} - listed, set(), listing)

    def test_the_readme_counts_the_models(self):
        count = "eight nine ten eleven twelve".split()[len(list(ROOT.glob("models/*/*.tpl"))) - 8]
        self.assertIn(f"`models/` holds {count} models", (ROOT / "README.md").read_text())

    def test_other_output_is_not_taken_for_what_is_shown(self):
        self.assertTrue(is_printed("M ... 2.000e-01 1.5", "  2  M  fixed   2.001e-01  1.50\n"))
        self.assertFalse(is_printed("M 2.000e-01", "M 2.100e-01"))
        self.assertFalse(is_printed("M ... ok", "M MISMATCH\nq ok"))
        self.assertFalse(is_quoted("b\na", "a\nb"))
