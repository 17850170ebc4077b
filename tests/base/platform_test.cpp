#include <doctest/doctest.h>

#include <array>
#include <random>
#include <string>
#include <vector>

#include "admb/base/platform/emulated_tls.hpp"
#include "admb/base/platform/windows_words.hpp"
#include "admb/base/renaming.hpp"

namespace {

/// By Microsoft's "Parsing C command-line arguments".
std::vector<std::string> arguments_on_windows(std::string_view line) {
  std::vector<std::string> words;
  bool is_in_word = false;
  bool is_in_quotes = false;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (!is_in_quotes && (line[at] == ' ' || line[at] == '\t')) {
      is_in_word = false;
      continue;
    }
    if (!std::exchange(is_in_word, true)) words.emplace_back();
    const std::size_t backslashes = std::min(line.find_first_not_of('\\', at), line.size()) - at;
    if (line.substr(at + backslashes, 1) != "\"") {
      words.back() += line[at];
      continue;
    }
    words.back().append(backslashes / 2, '\\');
    at += backslashes;
    if (backslashes % 2 == 1) {
      words.back() += '"';
    } else if (is_in_quotes && line.substr(at + 1, 1) == "\"") {
      words.back() += line[++at];
    } else {
      is_in_quotes = !is_in_quotes;
    }
  }
  return words;
}

std::array<int, 400> emulated_values;
int look_ups = 0;
std::uintptr_t variables_numbered = 0;

void* look_up_slowly(admb::platform::EmulatedVariable* variable) {
  ++look_ups;
  if (variable->number == 0) variable->number = ++variables_numbered;
  return &emulated_values.at(variable->number - 1);
}

}  // namespace

TEST_CASE("Windows reads back the words of a command line as they were") {
  using Words = std::vector<std::string>;
  // Microsoft's own examples, to test the reference.
  CHECK(arguments_on_windows(R"(a\\\b d"e f"g h)") == Words{R"(a\\\b)", "de fg", "h"});
  CHECK(arguments_on_windows(R"(a\\\"b c d)") == Words{R"(a\"b)", "c", "d"});
  CHECK(arguments_on_windows(R"(a\\\\"b c" d e)") == Words{R"(a\\b c)", "d", "e"});

  constexpr std::string_view letters = "a \t\\\\\"\"%^&";
  std::mt19937 random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    Words words(1 + random() % 3);
    std::string line;
    for (std::string& word : words) {
      for (std::size_t left = random() % 6; left > 0; --left) word += letters[random() % letters.size()];
      line += admb::platform::quoted_for_windows(word) + ' ';
    }
    CAPTURE(line);
    REQUIRE(arguments_on_windows(line) == words);
  }
}

TEST_CASE("a program's name loses its .exe, in any case") {
  using admb::platform::without_exe;
  for (const char* name : {"ss3.exe", "ss3.EXE", "ss3.Exe", "ss3"}) CHECK(without_exe(name) == "ss3");
  CHECK(without_exe("cod.v2.exe") == "cod.v2");
  CHECK(without_exe("cod.v2") == "cod.v2");
  CHECK(without_exe("annexe") == "annexe");
}

TEST_CASE("a renaming is tried again only while its file may be held for a moment") {
  const std::error_code held = std::make_error_code(std::errc::permission_denied);
  const std::error_code missing = std::make_error_code(std::errc::no_such_file_or_directory);
  std::chrono::milliseconds waited{};
  const auto outcome = [&](std::error_code problem, int failures) {
    waited = {};
    return admb::with_retries([&] { return failures-- > 0 ? problem : std::error_code(); },
                              [&](std::error_code each) { return each == held; },
                              [&](std::chrono::milliseconds pause) { waited += pause; });
  };
  CHECK(!outcome(held, 0));
  CHECK(waited.count() == 0);
  CHECK(!outcome(held, 3));
  CHECK(waited.count() == 1 + 2 + 4);
  CHECK(outcome(missing, 1) == missing);
  CHECK(waited.count() == 0);
  CHECK(outcome(held, 1000) == held);
  CHECK(waited.count() == 2047);
}

TEST_CASE("the table of emulated variables gives the compiler's addresses, and asks once for those that fit") {
  std::array<admb::platform::EmulatedVariable, emulated_values.size()> variables{};
  look_up_slowly(variables.data());  // As if numbered by code that has no such table.
  admb::platform::EmulatedAddresses table;
  for (const int expected_look_ups : {400, 400 - 255}) {
    look_ups = 0;
    for (std::size_t i = 0; i < variables.size(); ++i)
      REQUIRE(table.find(&variables.at(i), look_up_slowly) == &emulated_values.at(i));
    CHECK(look_ups == expected_look_ups);
  }
}
