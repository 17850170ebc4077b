"""The census of ADMB's surface: every call and keyword in census/ compiles and links."""

import re

from harness import ROOT, ProgramTest

CENSUS = ROOT / "tests/programs/census"

PRELUDE = """#include <contrib.h>
#include <gdbprintlib.h>
#include <adrndeff.h>

void* volatile nowhere;
template <class T> T& any() { return *static_cast<T*>(nowhere); }
template <class T> void take(T) {}
struct Integrand {
  using Scalar = double;
  double operator()(double x = 0) const { return x; }
};
"""


SMALL_MODEL = """
DATA_SECTION
  init_number y
PARAMETER_SECTION
  init_number centre
  random_effects_vector u(1,2)
  likeprof_number twice
  objective_function_value f
PROCEDURE_SECTION
  f = norm2(u) + norm2(y - centre - u);
  twice = 2.0*centre;
"""


def entries(file):
    return [line for line in (CENSUS / file).read_text().splitlines() if line and not line.startswith("#")]


def statement(entry):
    kind, _, name = entry.partition(" ")
    if kind == "type":
        return f"{{ using Type = {name}; }}"
    if kind == "macro":
        return f"#ifndef {name}\n#error {name}\n#endif"
    call, _, result = entry.partition(" -> ")
    call = re.sub(r"\$\{([^}]*)\}|\$([\w:]+)", lambda found: f"any<{found[1] or found[2]}>()", call)
    return f"take<{result}>({call});" if result else f"(void)({call});"


class Census(ProgramTest):
    def test_every_call_compiles_and_links(self):
        calls = [statement(entry) for entry in entries("provided.txt")]
        groups = ["\n".join(calls[first : first + 50]) for first in range(0, len(calls), 50)]
        functions = "".join(f"void calls_{k}() {{\n{group}\n}}\n" for k, group in enumerate(groups))
        uses = "".join(f"calls_{k}();\n" for k in range(len(groups)))
        self.write("calls.cpp", f"{PRELUDE}{functions}int main() {{\nif (nowhere) {{\n{uses}}}\n}}\n")
        self.call("admb", "-g", "calls.cpp", env={"CXXFLAGS": "-w -g0"})
        self.call("calls")

    def test_every_keyword_is_in_a_template_that_builds(self):
        self.copy("tests/programs/census")
        template = self.read("keywords.tpl")
        for entry in entries("keywords.txt"):
            word, _, section = entry.partition(" ")
            text = template.split(f"\n{section}_SECTION")[1].split("_SECTION")[0] if section else template
            self.assertRegex(text, rf"(?<!\w){re.escape(word)}(?!\w)")
        self.call("admb", "-g", "keywords")

    def test_every_flag_is_taken_or_draws_a_warning(self):
        self.write("m.dat", "1")
        self.write("start.txt", "1")
        self.build("m", SMALL_MODEL)
        for entry in entries("flags.txt"):
            flags = entry.removeprefix("missing ").split()
            unknown = re.findall(r"the flag (\S+) had no effect", self.call("m", *flags))
            self.assertEqual(unknown, flags if entry.startswith("missing") else [])

    def test_the_docs_give_the_share_provided(self):
        provided, missing = len(entries("provided.txt")), len(entries("missing.txt"))
        share = 100 * provided / (provided + missing)
        self.assertGreaterEqual(share, 98)
        self.assertIn(
            f"{provided:,} of {provided + missing:,} ({share:.1f}%)", (ROOT / "docs/functions.md").read_text()
        )
