"""The tutorial's files are saved, and its commands run, as it says. The links in the docs lead somewhere."""

import re

from harness import ROOT, ProgramTest, needs_opencl


class Docs(ProgramTest):
    @needs_opencl
    def test_the_tutorial(self):
        text = (ROOT / "docs/tutorial.md").read_text()
        for name, contents in re.findall(r"(?s)```text (\S+)\n(.*?)```", text):
            self.write(name, contents)
        self.run_commands(text)

    def test_the_review(self):
        self.copy("models/stock")
        text = (ROOT / "docs/review.md").read_text()
        self.assertIn(self.read("scenarios.csv"), text)
        self.run_commands(text)

    def test_links(self):
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
            for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / file if file else page
                self.assertTrue(target.exists(), f"{page.name}: {file}")
                if anchor:
                    headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                    self.assertIn(anchor, [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], page)
