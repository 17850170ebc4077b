#include "admb/base/cifstream.hpp"

#include "admb/arrays/array_io.hpp"
#include "tests/support/helpers.hpp"

namespace {

std::vector<double> numbers_in(const std::string& bytes) {
  const TemporaryFile file(bytes);
  cifstream in(file.path());
  std::vector<double> numbers;
  while (in.has_value()) numbers.push_back(in.number({"x", 1, {static_cast<int>(numbers.size()) + 1}}));
  return numbers;
}

}  // namespace

TEST_CASE("files as people save them give the same numbers, without a word") {
  const Warnings warnings;
  for (const char* bytes :
       {"1 2.5 -3 4", "1\r\n2.5\r\n-3\r\n4\r\n", "1\r2.5\r-3\r4\r", "\357\273\2771\t2.5\t-3\t4\n\x1A",
        "\xEF\xBB\xBF# \xE9t\xE9\n1 2.5 -3 4", "# a, b\r1 2.5 # c 9\r-3 4#end", "+1 25e-1 -3. .4E+1", "1, 2.5, -3, 4,",
        "1,2.5,-3,4,,\n", "1,2.5\n-3,4\n", "1;2.5;-3;4", "1\302\2402.5 \342\210\2223 4", "\"1\",\"2.5\"\n\"-3\",\"4\"",
        "1#first value\n2.5 -3 4", "1.0D+00 25d-1 -.3D1 4D0#end", "1D0,2.5D0,-3,4",
        "\"# a, b\"\t\n1 2.5,\" # c\"\n-3 4", "1\n\357\273\277# joined\n2.5\n\357\273\277-3 4",
        "1\2402.5\342\200\257-3\343\200\2004"}) {
    INFO(std::string(bytes));
    CHECK(numbers_in(bytes) == std::vector{1.0, 2.5, -3.0, 4.0});
  }
  CHECK(numbers_in("3,4,5\n100,200,300\n") == std::vector<double>{3, 4, 5, 100, 200, 300});
  CHECK(numbers_in("3\302\2404\n100\302\240200\n") == std::vector<double>{3, 4, 100, 200});
  CHECK(warnings.text().empty());
}

TEST_CASE("an empty first field is refused after a byte-order mark too") {
  CHECK_REFUSED(numbers_in("\xEF\xBB\xBF,35 1.7"), ":1:1: error: an empty field stands where x(1) should be");
}

TEST_CASE("a comma that could be a decimal one is refused") {
  CHECK_REFUSED(numbers_in("1 2\n3,5 4\n"),
                ":2:1: error: the comma in \"3,5\", read for x(3), could be a decimal comma");
  CHECK_REFUSED(numbers_in("1,5;2,5\n"), "decimal comma");
  CHECK_REFUSED(numbers_in("1,5\n2,5\n"), "decimal comma");
  CHECK_REFUSED(numbers_in("1,2,3\n0.5 2,5 7\n"), "decimal comma");
  CHECK_REFUSED(numbers_in("1.234,5 7"), "decimal comma");
  CHECK_REFUSED(numbers_in("1,2,3\n\"1,5\",2"), "decimal comma");
  CHECK_REFUSED(numbers_in("12 1,234,567"), "thousands separator");
}

TEST_CASE("a number with a mark between its thousands is refused") {
  for (const char* bytes : {"5\t1\302\240250\t7", "5;1\342\200\257250;7", "1\240250\240000.5", "5 1'250",
                            "5,\"1,250\",7", "5,6,\"1,250\"", "1.250.000", "# in 1\302\2402\n1\302\240250"}) {
    INFO(std::string(bytes));
    CHECK_REFUSED(numbers_in(bytes), "thousands separator");
  }
}

TEST_CASE("what is not a number is refused with its line, column and element") {
  CHECK_REFUSED(numbers_in("1 2\r\n# note\r\n  3 NA"), ":3:5: error: expected a number for x(4), found \"NA\"");
  CHECK_REFUSED(numbers_in("1\r2\rnan"), ":3:1: error: expected a number for x(3)");
  CHECK_REFUSED(numbers_in("1 inf"), "found \"inf\"");
  CHECK_REFUSED(numbers_in("1 1e999"), "found \"1e999\"");
  CHECK_REFUSED(numbers_in("// note\n1"), "found \"//\"");
  CHECK_REFUSED(numbers_in("1,,3"), "an empty field stands where x(2) should be");
  CHECK_REFUSED(numbers_in("1,2,3\n,5,6"), "an empty field stands where x(4) should be");
  CHECK_REFUSED(numbers_in(std::string("\xFF\xFE"
                                       "1\0 \0"
                                       "2\0",
                                       8)),
                "not as UTF-16");
}

TEST_CASE("what ADMB cuts short is cut the same way, with a warning") {
  const TemporaryFile file("1e+05 1.9 1/2 5#note 6\n3000000000");
  const Warnings warnings;
  cifstream in(file.path());
  CHECK(in.integer({"big"}) == 100000);
  CHECK(in.integer({"n"}) == 1);
  CHECK(in.number({"half"}) == 1);
  CHECK(in.number({}) + in.number({}) == 11);
  CHECK_CONTAINS(warnings.text(), ":1:7: warning: n is an integer, so 1.9 is cut to 1");
  CHECK_CONTAINS(warnings.text(), "half is \"1/2\", which is read as 1");
  CHECK_CONTAINS(warnings.text(), "the numbers after this comment are read as data");
  CHECK_REFUSED(in.integer({"count"}), "too large");
}

TEST_CASE("the end of the file") {
  const TemporaryFile file("1 2 3\n4\n");
  cifstream in(file.path());
  SUBCASE("inside an array is an error that names the element") {
    CHECK_REFUSED(admb::read(in, dmatrix(0, 1, 1, 3), "landings"), ":2:2: error: the file ends before landings(1,2)");
  }
  SUBCASE("before a number is an error, and before a switch a warning") {
    in >> dvector(1, 4);
    const Warnings warnings;
    CHECK(in.integer({"use_prior"}) == 0);
    CHECK_CONTAINS(warnings.text(), "the file ends before use_prior, which is left 0");
    CHECK_REFUSED(in.number({"sigma"}), "the file ends before sigma");
  }
  SUBCASE("ends a loop that reads by hand, but not twice") {
    double total = 0;
    for (double x = 0; in >> x;) total += x;
    CHECK(total == 10);
    CHECK_REFUSED(in >> total, "the file ends before");
  }
  SUBCASE("inside an array that is read by hand is an error") {
    CHECK_REFUSED(in >> dvector(1, 5), "the file ends before");
  }
  SUBCASE("is foreseen for a huge array") { CHECK_REFUSED(in.require_room(2e9, {"X"}), "X has 2000000000 elements"); }
}

TEST_CASE("words, lines and positions") {
  const TemporaryFile file("# title\r\nSpring survey, north  \r\nrun#2.dat 7 8");
  cifstream in(file.path());
  CHECK(in.line({"title"}) == "Spring survey, north");
  CHECK(in.word({"file"}) == "run#2.dat");
  const std::streampos position = in.tellg();
  CHECK(in.integer({}) == 7);
  in.seekg(position);
  CHECK(in.integer({}) == 7);
  CHECK(!cifstream("no such file"));
}
