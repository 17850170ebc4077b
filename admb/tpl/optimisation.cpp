#include "admb/tpl/optimisation.hpp"

#include "admb/tpl/scanning.hpp"

namespace admb::tpl {
namespace {

struct StatementCount {
  std::size_t all = 0;
  std::size_t writing = 0;  ///< Those with a <<.
  bool needs_optimising = false;
};

/// Under _FORTIFY_SOURCE, which Ubuntu sets, a call of the C library's open() or openat() compiles only if optimised.
bool calls_open(std::string masked) {
  for (const char* member : {".open", "->open"}) {
    for (std::size_t at = 0; (at = masked.find(member, at)) != std::string::npos;) masked[masked.find('o', at)] = '_';
  }
  return contains_word(masked, "open") || contains_word(masked, "openat");
}

StatementCount count_statements(const Code& code) {
  StatementCount count;
  Masker masker;
  bool writes = false;
  for (const CodeLine& line : code) {
    const std::string masked = masker.mask(line.text);
    count.needs_optimising = count.needs_optimising || calls_open(masked);
    for (std::size_t i = 0; i < masked.size(); ++i) {
      writes = writes || masked.compare(i, 2, "<<") == 0;
      if (masked[i] != ';') continue;
      ++count.all;
      count.writing += writes ? 1 : 0;
      writes = false;
    }
  }
  return count;
}

}  // namespace

bool is_long(const Code& section, std::size_t declarations) {
  constexpr std::size_t least_statements = 200;  // Fewer take under a second to optimise.
  const StatementCount count = count_statements(section);
  return !count.needs_optimising && count.all + declarations >= least_statements;
}

bool is_mostly_output(const Code& body) {
  constexpr std::size_t least_statements = 100;
  constexpr double least_share = 0.4;  // Most of the rest is then the heads of loops, which count as two each.
  const StatementCount count = count_statements(body);
  return !count.needs_optimising && count.all >= least_statements &&
         static_cast<double>(count.writing) >= least_share * static_cast<double>(count.all);
}

}  // namespace admb::tpl
