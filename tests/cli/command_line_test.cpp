#include "admb/cli/command_line.hpp"

#include "admb/base/option_match.hpp"
#include "tests/support/helpers.hpp"

TEST_CASE("flags give their values, or say what is wrong with them") {
  const std::vector<const char*> words{"model", "-list", "1e-3,20", "-count", "1e3",    "-half", "2.5",
                                       "-word", "x",     "-own",    "-2",     "-stray", "-last"};
  const admb::CommandLine flags(static_cast<int>(words.size()), words.data());
  CHECK(flags.numbers("-list") == std::vector{1e-3, 20.0});
  CHECK(flags.count("-count", 1) == 1000);
  CHECK(!flags.count("-absent", 1));
  CHECK_REFUSED(flags.count("-half", 1), "-half takes a whole number from 1 up, not \"2.5\"");
  CHECK_REFUSED(flags.numbers("-word"), "-word takes a number, not \"x\"");
  CHECK_REFUSED(flags.text("-last"), "-last needs a value");
  CHECK(option_match(static_cast<int>(words.size()), words.data(), "-own") == 9);
  CHECK(flags.unknown_flags() == std::vector<std::string>{"-stray"});
}
