"""The reference pages are complete and fresh, and their examples give the results that they state.

A block of a page that follows `<!-- file: NAME -->` is added to that file, and a console block then builds and runs it.
Every other C++ block becomes a function of one more template, so that they cost one build in all. A line that ends
with `// is RESULT` writes its value to values.txt, and must have given that result each time that it ran.
"""

import json
import re
import shutil
import subprocess
import sys
import unittest
from collections import defaultdict

from harness import ROOT, TOOLS, ProgramTest
from manual import Block, Reader

PAGES = [
    *(ROOT / "docs" / name for name in ("language.md", "functions.md", "flags.md")),
    *sorted(ROOT.glob("docs/reference/*.md")),
]
BLOCK = re.compile(r"(?ms)^(?:<!-- file: (\S+) -->\n)?```(\w+)\n(.*?)^```$")
CLAIM = re.compile(r"(\s*(?:!! )?)(.*); +// is (.*)")
FLAG = r"(?<![\w-])--?[a-z]\w*"

RECORDER = """GLOBALS_SECTION
  template <class X>
  void record(const char* place, const X& x) {
    std::ostringstream text;
    text << std::boolalpha << setprecision(17) << x;
    std::string rows;
    for (const char c : text.str()) rows += c == '\\n' ? std::string(" / ") : std::string(1, c);
    ofstream("values.txt", ios::app) << place << ' ' << rows << endl;
  }
"""

FRAME = """DATA_SECTION
PARAMETER_SECTION
  init_number unused
  objective_function_value objective
PROCEDURE_SECTION
"""


def agrees(stated, found):
    if stated.startswith('"') or stated in ("true", "false"):
        return found == stated.strip('"')
    words, values = stated.removeprefix("about ").split(), found.split()

    def is_near(word, value):
        if "/" in (word, value):
            return word == value
        if stated.startswith("about "):  # The result of a minimiser, rounded to the decimals shown.
            return abs(float(value) - float(word)) <= 0.5 * 10 ** -len(word.partition(".")[2])
        # Rounding to six digits moves a number by up to 5e-6 of itself.
        return abs(float(value) - float(word)) <= 5e-6 * abs(float(word)) + 1e-12

    return len(words) == len(values) and all(map(is_near, words, values))


def part(text, heading):
    """What a page has under a heading of the second level."""
    return text.split(f"\n## {heading}\n")[1].split("\n## ")[0]


class Reference(ProgramTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.claims, cls.commands = {}, []
        files = defaultdict(str, {"snippets.tpl": FRAME})
        for page in PAGES:
            text = page.read_text(encoding="utf-8")
            for block in BLOCK.finditer(text):
                file, language, code = block.groups()
                first_line = text.count("\n", 0, block.start(3)) + 1
                if language == "cpp":
                    code = cls.recording(code, page.name, first_line)
                if file:
                    files[file] += code
                elif language == "cpp":
                    name = re.sub(r"\W", "_", f"{page.stem}_{first_line}")
                    definitions, _, body = code.rpartition("PROCEDURE_SECTION\n")
                    files["snippets.tpl"] += f"{definitions}FUNCTION {name}\n{body}"
                    files["snippets.tpl"] += f"PRELIMINARY_CALCS_SECTION\n  {name}();\n"
                elif language == "console":
                    steps = re.findall(r"(?m)^\$ .*\n(?:[^$].*\n)*", code)
                    cls.commands += [Block(f"{page.name}:{first_line}", None, None, language, step) for step in steps]
        for name, contents in files.items():
            cls.write(name, RECORDER + contents if name.endswith(".tpl") else contents)
        cls.call("admb", "average")

    @classmethod
    def recording(cls, code, page, first_line):
        lines = code.splitlines()
        for i, line in enumerate(lines):
            if "// is " in line:
                start, expression, stated = CLAIM.fullmatch(line).groups()
                place = f"{page}:{first_line + i}"
                cls.claims[place] = stated
                lines[i] = f"{start}record({json.dumps(place)}, ({expression}));"
        return "\n".join(lines) + "\n"

    def test_the_examples_give_their_results(self):
        # Without optimisation, this long template builds in a fraction of the time.
        self.call("admb", "-g", "snippets", env={"CXXFLAGS": "-w -g0"})
        self.assertNotIn("warning", self.call("snippets", "-noest"))
        reader = Reader(self.folder)
        for command in self.commands:
            if "Rscript" not in command.text:
                reader.run_console(command)
        found = defaultdict(list)
        for line in self.read("values.txt").splitlines():
            place, _, value = line.partition(" ")
            found[place].append(value)
        wrong = [
            f"{place}: states {stated}, but gave {found[place]}"
            for place, stated in self.claims.items()
            if not found[place] or not all(agrees(stated, value) for value in found[place])
        ]
        self.assertFalse(wrong, "\n" + "\n".join(wrong))
        with self.subTest("the examples in R"):
            if not shutil.which("Rscript"):
                raise unittest.SkipTest("there is no R")
            for command in self.commands:
                if "Rscript" in command.text:
                    reader.run_console(command)

    def test_every_function_has_an_entry_and_nothing_generated_is_stale(self):
        done = subprocess.run([sys.executable, ROOT / "scripts/reference", "--check"], capture_output=True, text=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_every_keyword_is_described(self):
        lines = (ROOT / "tests/programs/census/keywords.txt").read_text().splitlines()
        words = {line.split()[0].replace("splus_", "dll_") for line in lines if line and not line.startswith("#")}
        page = PAGES[0].read_text(encoding="utf-8")
        self.assertEqual([word for word in words if not re.search(rf"`{word}(?![A-Z_])", page)], [])

    def test_the_tables_have_the_flags_of_each_help_and_no_others(self):
        page = PAGES[2].read_text(encoding="utf-8")
        census = set(re.findall(FLAG, (ROOT / "tests/programs/census/flags.txt").read_text().split("# These")[0]))
        building = [tool for tool in TOOLS if tool not in ("admb-check", "admb-bench")]
        for heading, programs, also_taken in (
            ("admb", building, {"-h", "-help"}),
            ("A model program", ["average"], census),
            ("admb-check", ["admb-check"], set()),
            ("admb-bench", ["admb-bench"], set()),
        ):
            with self.subTest(heading):
                # The help's last lines name a few of the ignored flags, which the page lists without a table.
                helps = " ".join(self.call(each, "-help").split("ADMB's buffer sizes")[0] for each in programs)
                in_help = set(re.findall(FLAG, helps))
                first_cells = re.findall(r"(?m)^\| (`-.*?) \| \S", part(page, heading))
                in_tables = set(re.findall(FLAG, " ".join(first_cells)))
                self.assertEqual(in_help - in_tables, set(), "flags with no row")
                self.assertEqual(in_tables - in_help - also_taken, set(), "rows with no flag")

    def test_the_counts_of_internal_declarations_are_those_of_the_census(self):
        counted = re.findall(r"(?m)^#.*\(([\d,]+)\)$", (ROOT / "tests/programs/census/internal.txt").read_text())
        stated = re.findall(r"\| ([\d,]+) \|", part(PAGES[1].read_text(encoding="utf-8"), "How much of ADMB is here"))
        self.assertCountEqual(*([int(count.replace(",", "")) for count in each] for each in (stated, counted)))
