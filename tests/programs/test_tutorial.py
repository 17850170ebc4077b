"""The tutorial's files are saved, and its commands run, as it says. The links in the docs lead somewhere."""

import os
import re
import subprocess

from harness import BIN, ROOT, ProgramTest, needs_opencl


class Docs(ProgramTest):
    @needs_opencl
    def test_the_tutorial(self):
        text = (ROOT / "docs/tutorial.md").read_text()
        for name, contents in re.findall(r"(?s)```text (\S+)\n(.*?)```", text):
            self.write(name, contents)
        steps = re.findall(r"(?m)^\$ (.*)\n((?:[^$`].*\n)*)", text)
        self.assertEqual(len(steps), text.count("\n$ "))
        env = {**os.environ, "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
        for command, shown in steps:
            done = subprocess.run(command, shell=True, cwd=self.folder, env=env, capture_output=True, text=True)
            self.assertEqual((done.returncode, done.stderr), (int("MISMATCH" in shown), ""), command)
            self.assertIn(shown.strip(), done.stdout, command)

    def test_links(self):
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
            for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / file if file else page
                self.assertTrue(target.exists(), f"{page.name}: {file}")
                if anchor:
                    headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
                    self.assertIn(anchor, [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], page)
