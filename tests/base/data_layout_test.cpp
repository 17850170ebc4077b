// Arrays and tables in files as spreadsheets, R and Fortran save them.
#include <fmt/format.h>

#include "admb/arrays/array_input.hpp"
#include "tests/support/helpers.hpp"

namespace {

/// The warnings and the error of reading a count, and then a matrix of this size.
std::string complaints_of(const std::string& bytes, int rows, int columns) {
  const TemporaryFile file("# rows\n" + std::to_string(rows) + "\n# catches\n" + bytes);
  const Warnings warnings;
  const std::string error = message_of([&] {
    cifstream in(file.path());
    admb::read(in, dmatrix(1, in.integer({"n"}), 1, columns), "catches");
  });
  return warnings.text() + error;
}

std::string complaints_of_table(const std::string& bytes) {
  const TemporaryFile file(bytes);
  const Warnings warnings;
  dmatrix table;
  const std::string error = message_of([&] { admb::read_table(table, file.path(), "ratios"); });
  return warnings.text() + error;
}

/// The line of a row in the file of complaints_of().
std::string line_of_row(int row) { return fmt::format(":{}:", row + 3); }

/// Lines with these numbers of cells.
std::string lines_with(const std::vector<int>& widths, const std::string& separator, const std::string& line_end) {
  std::string text;
  for (const int width : widths) {
    for (int j = 0; j < width; ++j) text += (j > 0 ? separator : "") + std::to_string(j) + ".5";
    text += line_end;
  }
  return text;
}

}  // namespace

TEST_CASE("a row with a cell too few or too many is found wherever it lies") {
  for (const auto& [separator, line_end] : {std::pair{" ", "\n"}, {"\t", "\r\n"}, {",", "\r"}, {";", " # year\n"}}) {
    for (const int rows : {2, 3, 7, 1100}) {
      for (const int columns : {2, 3, 10}) {
        for (const int row : {1, rows / 2 + 1, rows}) {
          for (const int change : {-1, 1}) {
            std::vector<int> widths(rows, columns);
            widths[row - 1] += change;
            const std::string bytes = lines_with(widths, separator, line_end) + "# next\n7\n8 9\n";
            INFO(bytes.substr(0, 200));
            CHECK_CONTAINS(complaints_of(bytes, rows, columns), line_of_row(row) + "1: warning: this line holds");
          }
        }
      }
    }
  }
}

TEST_CASE("several short rows, or a short and a long one, are found though they add up") {
  CHECK_CONTAINS(complaints_of(lines_with({2, 2, 2, 3, 3}, "\t", "\n") + "# next\n1 2 3\n", 5, 3), line_of_row(1));
  CHECK_CONTAINS(complaints_of(lines_with({3, 2, 3, 4, 3, 3}, " ", "\n"), 6, 3), line_of_row(2));
  CHECK_CONTAINS(complaints_of(lines_with({3, 2, 3, 3, 5}, " ", "\n"), 4, 3), line_of_row(2));
}

TEST_CASE("a column too many or too few is found") {
  for (const int rows : {2, 4, 6, 1100})
    CHECK_CONTAINS(complaints_of(lines_with(std::vector(rows, 4), " ", "\n"), rows, 3), "a surplus column");
  CHECK_CONTAINS(complaints_of("1 2 3 4\n5 6 7 8\n9\n", 2, 3), "a surplus column");
  CHECK_CONTAINS(complaints_of("\"1\" 5 6\n\"2\" 7 8\n", 2, 2), "row names");
  CHECK_CONTAINS(complaints_of("1 2\n3 4\n5 6\n# next\n7 8 9\n", 3, 3), "a column may be missing");
}

TEST_CASE("values that flow over their lines draw no word") {
  for (int rows = 1; rows <= 6; ++rows) {
    for (int columns = 1; columns <= 7; ++columns) {
      for (int width = 1; width <= 12; ++width) {
        const auto wrapped = [&](int values) {
          std::vector<int> widths(values / width, width);
          if (values % width > 0) widths.push_back(values % width);
          return lines_with(widths, " ", "\n");
        };
        std::string each_row_wrapped;
        for (int i = 0; i < rows; ++i) each_row_wrapped += wrapped(columns);
        for (const std::string& array : {wrapped(rows * columns), each_row_wrapped}) {
          for (const std::string after : {"", "# next\n1 2 3\n", "1 2 3\n", "5\n"}) {
            // Such a file is the same, byte for byte, as one with a surplus column.
            if (rows == 3 && columns == 2 && width == 3 && after == "1 2 3\n") continue;
            INFO(rows, " by ", columns, ":\n", array, after);
            const std::string complaints = complaints_of(array + after, rows, columns);
            INFO(complaints);
            CHECK(complaints.empty());
          }
        }
      }
    }
  }
  CHECK(complaints_of("1 2 3\n4 5\n6\n7 8 9\n", 3, 3).empty());
  CHECK(complaints_of("1 2 3\n4 5 6 7 8 9\n1 2 3\n5\n", 4, 3).empty());
  CHECK(complaints_of("1, 2,\n3,\n4, 5, 6,\n", 2, 3).empty());
}

TEST_CASE("each row of a ragged array is held to its own length") {
  const auto complaints = [](const char* bytes) {
    const TemporaryFile file(bytes);
    const Warnings warnings;
    cifstream in(file.path());
    admb::read(in, imatrix(1, 4, 1, ivector("{2, 0, 4, 3}")), "ages");
    return warnings.text();
  };
  CHECK(complaints("1 2\n1 2 3 4\n1 2 3\n").empty());
  CHECK_CONTAINS(complaints("1 2\n1 2 3\n1 2 3\n# next\n1\n"),
                 ":2:1: warning: this line holds 3 values, but row 3 of ages has 4");
}

TEST_CASE("a vector that is short of a value is found by the comment that it reads past") {
  const auto complaints = [](const char* bytes) {
    const TemporaryFile file(bytes);
    const Warnings warnings;
    cifstream in(file.path());
    admb::read(in, dvector(1, 4), "catches");
    return warnings.text();
  };
  CHECK_CONTAINS(complaints("1\t\t3\t4\n# effort\n5 6 7 8\n"),
                 ":1:1: warning: this line holds 3 values, but catches has 4");
  for (const char* bytes : {"1 2 3\n4 5 6\n", "1 2 3\n# added later\n4\n5 6", "1 2 3 4 5\n"})
    CHECK(complaints(bytes).empty());
}

TEST_CASE("an empty last cell is an error like any other empty field") {
  CHECK_CONTAINS(complaints_of("1,2,3\n4,5,\n7,8,9\n# next\n1\n", 3, 3), "empty field stands where catches(2,3)");
  CHECK_CONTAINS(complaints_of("1;2;3;;\n4;;;;\n# next;;;;\n1;2;;;\n", 2, 3), "empty field stands where catches(2,2)");
}

TEST_CASE("a spreadsheet's error cell stops the run where a value should be") {
  for (const char* row : {"#N/A 5 6", "4 #DIV/0! 6", "4 5 #VALUE!", "4.5,#REF!,6", "4;\"#NV\";6", "#N/A #N/A #N/A"}) {
    CHECK_CONTAINS(complaints_of(fmt::format("1 2 3\n{}\n7 8 9\n1 2 3\n", row), 3, 3), "error: a spreadsheet's #");
  }
  CHECK_CONTAINS(complaints_of("1\n#N/A\n3\n4\n", 3, 1), "a spreadsheet's #N/A");
  CHECK_CONTAINS(complaints_of_table("1 2 3\n4 5 #NUM!\n7 8 9\n"), "#NUM! stands where ratios(2,3) should be");
  CHECK_CONTAINS(complaints_of_table("1 2\n#N/A 5\n"), ":2:1: error: a spreadsheet's #N/A");

  const TemporaryFile file("1 #N/A 3\n4\n#N/A # steepness\n5 6");
  const Warnings warnings;
  cifstream in(file.path());
  for (const char* name : {"a", "b", "c"}) in.number({name});
  CHECK_CONTAINS(warnings.text(), ":1:3: warning: a spreadsheet's #N/A stands where b may belong");
  CHECK_CONTAINS(warnings.text(), ":3:1: warning: a spreadsheet's #N/A stands where c may belong");
}

TEST_CASE("comments that only look like error cells stay comments") {
  CHECK(complaints_of("#N/A\n#NAME\n1 2 3 #N/A\n4 5 6 #DIV/0! 7\n#_N 1 2\n7 #N/A for now\n8 9 #REF\n", 3, 3).empty());
}

TEST_CASE("a table may be ragged, but not empty") {
  CHECK(complaints_of_table("1 2 3\n4\n5 6 7 # note\n").empty());
  CHECK_CONTAINS(complaints_of_table("# nothing yet\n"), "holds no values");
  CHECK_CONTAINS(complaints_of_table("1\t2\t3\n4\t\t6\n7\t8\t9\n"), ":2:1: warning: this line has an empty cell");
}

TEST_CASE("switches that a model's own file lacks are left 0, with a warning") {
  const TemporaryFile file("5 6\n");
  const Warnings warnings;
  cifstream in(file.path());
  const ivector switches("{1, 1, 1, 1}");
  int later = 1;
  in >> switches >> later;
  CHECK(std::vector(switches.begin(), switches.end()) == std::vector{5, 6, 0, 0});
  CHECK(later == 0);
  CHECK_CONTAINS(warnings.text(), "the file ends before element 3");
  const auto read_until_a_mark = [&] {
    while (later != -9999) in >> later;
  };
  CHECK_REFUSED(read_until_a_mark(), "the file ends before");
}

TEST_CASE("a year too many in an array draws a warning, and values that are meant for the next object do not") {
  // A matrix of 4 by 2, a vector of 4, a vector of 3 and a number.
  const auto complaints = [](const std::string& bytes) {
    const TemporaryFile file("4\n" + bytes);
    const Warnings warnings;
    cifstream in(file.path());
    const int years = in.integer({"years"});
    admb::read(in, dmatrix(1, years, 1, 2), "catches");
    admb::read(in, dvector(1, years), "effort");
    admb::read(in, dvector(1, 3), "weights");
    in.number({"sigma"});
    in.warn_of_surplus();
    return warnings.text();
  };
  const std::string catches = "# catches\n1 2\n3 4\n5 6\n7 8\n";
  CHECK_CONTAINS(complaints(catches + "9 9\n# effort\n1 2 3 4 5\n# weights\n1 2 3\n# sigma\n1\n"),
                 ":7:1: warning: the 2 values from here on look like more of catches");
  CHECK_CONTAINS(complaints(catches + "# effort\n1 2 3 4 5\n# weights\n1 2 3\n# sigma\n1\n"),
                 ":8:9: warning: the data from here on look like more of effort");
  CHECK(complaints(catches + "1 2\n3 4\n# weights\n1 2 3\n# sigma\n1\n# unused\n1 2 3 4 5\n") == "");
  CHECK(complaints(catches + "# effort\n1 2 3 4 1\n# the other weights\n2 3\n# sigma\n1\n") == "");
  CHECK(complaints(catches + "# effort\n1 2 3 4\n# weights\n1 2 3 1\n# unused\n1 2\n") == "");
}
