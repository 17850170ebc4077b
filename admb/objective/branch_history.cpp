#include "admb/objective/branch_history.hpp"

#include "admb/graph/fingerprint.hpp"

namespace admb {

bool BranchHistory::add(const Tape& recording) {
  std::map<std::uint32_t, std::uint64_t> outcomes;
  auto of_line = outcomes.end();
  for (const GuardPlace guard : recording.guards()) {
    if (of_line == outcomes.end() || of_line->first != guard.line) of_line = outcomes.try_emplace(guard.line).first;
    of_line->second = combine(of_line->second, static_cast<std::uint64_t>(recording.entries()[guard.entry].op));
  }
  bool has_changed = false;
  for (const auto& [line, hash] : outcomes) {
    if (is_empty_ || outcomes_[line] == hash) continue;
    changing_lines_.insert(line);
    has_changed = true;
  }
  outcomes_ = std::move(outcomes);
  is_empty_ = false;
  return has_changed;
}

}  // namespace admb
