#include "admb/base/option_match.hpp"

#include <set>
#include <string>

#include "admb/base/asked_flags.hpp"

namespace admb {
namespace {

std::set<std::string, std::less<>>& asked_about() {
  static std::set<std::string, std::less<>> flags;
  return flags;
}

std::set<std::string, std::less<>>& claimed_by_model() {
  static std::set<std::string, std::less<>> flags;
  return flags;
}

}  // namespace

void claim_flag(const char* flag) {
  if (!is_models_flag(flag)) claimed_by_model().emplace(flag);
}

bool is_models_flag(std::string_view flag) { return claimed_by_model().contains(flag); }

void note_asked_flag(std::string_view flag) {
  if (!is_asked_flag(flag)) asked_about().emplace(flag);
}

bool is_asked_flag(std::string_view flag) { return asked_about().contains(flag); }

}  // namespace admb

int option_match(int argc, const char* const* argv, const char* flag) {
  admb::note_asked_flag(flag);
  admb::claim_flag(flag);
  for (int i = 0; i < argc; ++i) {
    if (std::string_view(argv[i]) == flag) return i;
  }
  return -1;
}

int option_match(int argc, const char* const* argv, const char* flag, int& values) {
  const int position = option_match(argc, argv, flag);
  values = 0;
  while (position >= 0 && position + values + 1 < argc && argv[position + values + 1][0] != '-') ++values;
  return position;
}
