#include "admb/base/input/labels.hpp"

#include "tests/support/helpers.hpp"

namespace {

/// The warnings of reading the number a, the two values of b, and c[1] and c[2].
std::string warnings_of_labels(const std::string& bytes) {
  const TemporaryFile file(bytes);
  const Warnings warnings;
  cifstream in(file.path());
  for (const auto& [name, size] : {std::pair{"a", 1}, {"b", 2}, {"c[1]", 1}, {"c[2]", 1}}) {
    admb::check_label(in, name);
    for (int i = 0; i < size; ++i) in.number({name});
  }
  return warnings.text();
}

}  // namespace

TEST_CASE("starting values whose labels fit, or say nothing, draw no word") {
  for (const char* bytes : {"1 2 3 4 5", "# a:\n1\n# old_name:\n2 3\n# c:\n4 5",
                            "# Number of parameters = 5\n# a:\n1\n# empty:\n# b:\n 2 3\n# c[1]:\n4\n# c[2]:\n5\n",
                            "#A\r\n1\r\n#b\r\n2 3\r\n#c\r\n4 5", "1 # a\n2 3 # b\n4 5 # c\n",
                            "# a\n# b\n# c\n1 2 3 4 5", "# intercept\n1\n# slopes\n2 3\n# the rest:\n4 5"}) {
    INFO(std::string(bytes));
    CHECK(warnings_of_labels(bytes).empty());
  }
}

TEST_CASE("starting values that are labelled for other parameters draw one warning") {
  const std::string swapped = warnings_of_labels("# b:\n2 3\n# a:\n1\n# c:\n4 5");
  CHECK_CONTAINS(swapped, ":2:1: warning: the values labelled b are read for a");
  CHECK(swapped.find("warning") == swapped.rfind("warning"));
  CHECK_CONTAINS(warnings_of_labels("# x:\n1\n# y:\n2 3\n4 5"), "the values labelled y are read for b");
  CHECK_CONTAINS(warnings_of_labels("#b\n2 3\n#a\n1\n4 5"), "the values labelled b are read for a");
  CHECK_CONTAINS(warnings_of_labels("# a:\n1\n# gone:\n9\n# b:\n2 3\n4 5"), "the values labelled gone are read for b");
  CHECK_CONTAINS(warnings_of_labels("# a:\n1\n# b:\n2 3 9\n# c[1]:\n4\n# c[2]:\n5"),
                 "c[1] is read from here, but its label comes later");
  CHECK_CONTAINS(warnings_of_labels("# a:\n1\n# b:\n2\n# c[1]:\n4\n# c[2]:\n5 6"), "c[1]");
}
