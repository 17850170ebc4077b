#include "admb/tpl/kernel_file.hpp"
#include "admb/tpl/syntax.hpp"
#include "tests/support/helpers.hpp"

namespace {

using namespace admb::tpl;

/// A template whose data start on line 2 and, if they take one line, whose procedure starts on line 7.
std::string with(const std::string& data, const std::string& procedure = "", const std::string& rest = "") {
  return "DATA_SECTION\n" + data +
         "\nPARAMETER_SECTION\n init_number a\n objective_function_value f\nPROCEDURE_SECTION\n" + procedure + "\n" +
         rest;
}

std::string source_of(const std::string& text) { return generate(parse(text), "m.tpl", "m.htp", "").source; }

std::string fault_in(const std::string& text) {
  try {
    source_of(text);
  } catch (const SyntaxError& error) {
    return std::to_string(error.line) + ": " + error.what();
  }
  return "";
}

/// The lines that get a store of their number, out of a procedure's.
std::string marked_lines(const std::string& procedure) {
  const std::string source = source_of(with("", procedure));
  std::string lines;
  for (int line = 1; line < 30; ++line)
    lines += contains(source, "admb::Line(" + std::to_string(line + 6) + ");") ? std::to_string(line) + " " : "";
  return lines;
}

}  // namespace

TEST_CASE("line ends, a byte-order mark and comments in any encoding change nothing") {
  const std::string plain = with(" init_int n", "  f = a;");
  for (const char* ending : {"\r\n", "\r"}) {
    std::string changed = "\xEF\xBB\xBF";
    for (const char c : plain) changed += c == '\n' ? ending : std::string(1, c);
    CHECK(source_of(changed) == source_of(plain));
  }
  CHECK(source_of(with("init_int\xC2\xA0n // ann\xE9"
                       "e",
                       "  f = a;")) == source_of(plain));
}

TEST_CASE("declarations may have blanks, comments and line breaks") {
  const Template model =
      parse(with("/* old\ninit_int gone */ init_matrix m (1, n, // rows\n  1, max(2, k));  3darray c(1,2)"));
  REQUIRE(model.data.size() == 2);
  CHECK(std::get<Declaration>(model.data[0]).arguments == "1, n, 1, max(2, k)");
  CHECK(std::get<Declaration>(model.data[1]).name == "c");
}

TEST_CASE("functions in all their forms") {
  const Template model = parse(with("", "",
                                    "FUNCTION plain\nFUNCTION empty()\n  FUNCTION const dvector& first(int i = f(1, "
                                    "2),\n double x = 1) {\n/*\nFUNCTION hidden\n*/ }"));
  REQUIRE(model.functions.size() == 3);
  CHECK(model.functions[0].result == "void");
  CHECK(model.functions[2].result == "const dvector&");
  CHECK_CONTAINS(generate(model, "m.tpl", "m.htp", "").source, "model_parameters::first(int i , double x )");
}

TEST_CASE("faults name their line and their cure") {
  CHECK_CONTAINS(fault_in(with("init_vectr v(1,2)")),
                 "2: \"init_vectr\" is not a declarator of DATA_SECTION\nhint: did you mean init_vector?");
  CHECK_CONTAINS(fault_in(with("\nn = 3;")),
                 "3: \"n\" is not a declarator of DATA_SECTION\nhint: C++ here goes after !!");
  CHECK_CONTAINS(fault_in(with("sdreport_number x")), "2: sdreport_number belongs in PARAMETER_SECTION");
  CHECK_CONTAINS(fault_in(with("init_vector v(1,2,3)")), "2: init_vector v takes 0 to 2 arguments");
  CHECK_CONTAINS(fault_in(with("init_vector v(1,2")), "2: this ( is never closed");
  CHECK_CONTAINS(fault_in(with("", "/* note")), "7: this /* comment is never closed");
  CHECK_CONTAINS(fault_in(with("", "", "REPROT_SECTION")), "8: there is no REPROT_SECTION");
  CHECK_CONTAINS(fault_in(with("", "", "INITIALIZATION_SECTION\n b 1")), "9: b is not an init_ object");
  CHECK_CONTAINS(fault_in(with("", "", "RUNTIME_SECTION\n convergence_criteria small")),
                 "9: convergence_criteria takes a list of numbers");
  CHECK_CONTAINS(fault_in("DATA_SECTION\nPARAMETER_SECTION\nPROCEDURE_SECTION\n"), "objective_function_value");
  CHECK_CONTAINS(fault_in("DATA_SECTION\n"), "no PARAMETER_SECTION");
  CHECK_CONTAINS(fault_in("int n\n" + with("")), "1: this stands before any section");
}

TEST_CASE("a line's number is stored only where a statement starts") {
  CHECK(marked_lines("if (a > 0)\n f = 1;\nelse\n f = 2;\nf +=\n a;") == "1 2 4 5 ");
  CHECK(marked_lines("for (int i = 0;\n i < 2; i++)\n while (f < g(i))\n f++;\nMACRO(i)\n f = 1;") == "1 3 4 5 ");
  CHECK(marked_lines("for (int i = 0;\n i < 2;\n i++) {\n f += i;\n}\ndo {\n f++;\n}\nwhile (f < 1);") == "1 4 6 7 ");
  CHECK(marked_lines("double v[] = {\n x,\n y};\nstruct S {\n int i;\n int j;\n}\n s;\nf = 1;") == "1 4 9 ");
  CHECK(marked_lines("switch (k) {\ncase 1:\n f = 1;\n break;\ndefault: {\n f = 2; }\n}") == "1 4 6 ");
  CHECK(marked_lines("#define TWICE(x) x; \\\n x;\nf = 1;\ng(\";\", // ;\n h);\n/* ;\n x; */") == "4 ");
}

TEST_CASE("x ~ g(a) adds g(x, a), and C++'s own ~ is left alone") {
  const std::string source =
      source_of(with("", "", "PRIORS_SECTION\n for (int i = 1; i <= 2; i++) log(y(i)) ~ dnorm(0, 1);\n k = ~g(k);"));
  CHECK_CONTAINS(source, "i++) prior_function_value += dnorm(log(y(i)), 0, 1);");
  CHECK_CONTAINS(source, "k = ~g(k);");
}

TEST_CASE("nesting and lines are taken up to their limits, and refused beyond") {
  const auto nested = [](int depth) {
    return "f = " + std::string(depth, '(') + "\na" + std::string(depth, ')') + ";";
  };
  CHECK(fault_in(with("", nested(250))).empty());
  CHECK_CONTAINS(fault_in(with("", nested(251))), "7: brackets are nested more than 250 deep");
  CHECK(fault_in(with("", std::string(100000, ';'))).empty());
  CHECK_CONTAINS(fault_in(with("", std::string(100001, ';'))), "7: this line has 100001 characters");
}

TEST_CASE("a file name stays text in the C++") {
  CHECK_CONTAINS(generate(parse(with("")), "a\"b\\\n.tpl", "m.htp", "").source, R"("a\042b\134\012.tpl")");
}

TEST_CASE("a kernel is a function of one to three jets and reals") {
  const KernelFile file("k.cl",
                        "// jet no(jet a) {\nreal helper(real x) { return x; }\njet one(const jet a) { return a; }\n"
                        "jet counted(jet a, int n) { return a; }\njet\n two(real y,\n jet mu)\n{ return mu; }",
                        1);
  CHECK(file.names() == std::vector<std::string>{"one", "two"});
  CHECK_REFUSED(KernelFile("k.cl", "__kernel void f() {}", 1), "there is no kernel here");
}

TEST_CASE("each line's local arrays are listed for its index errors") {
  const std::string source = source_of(with("", "dvector x(1, n), y(1, g(1, 2));\nx(1) = y[2] +\n g(3);\nf = sum(x);",
                                            "FUNCTION void h(const dvar_matrix& m)\n f = m(1, 1) + x(1);"));
  CHECK_CONTAINS(source, "local_arrays_by_line = \";8:x or y;12:m\"");
}
