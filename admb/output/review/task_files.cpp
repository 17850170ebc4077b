#include "admb/output/review/task_files.hpp"

#include "admb/base/archive.hpp"

namespace admb {
namespace {

constexpr const char* task_kind = "task 1";
constexpr const char* result_kind = "result 1";

}  // namespace

bool RunIdentity::is_same_as(const RunIdentity& other) const {
  constexpr double rounding = 1e-9;  // Another device sums in another order.
  return checksum == other.checksum &&
         std::fabs(base_objective - other.base_objective) <= rounding * (1 + std::fabs(base_objective));
}

void write_task(const std::filesystem::path& file, ReviewTask task) { Archive::save(file, task_kind, task); }

ReviewTask read_task(const std::filesystem::path& file) {
  return Archive::load<ReviewTask>(file, task_kind, "start the run again");
}

void write_result(const std::filesystem::path& file, ReviewResult result) { Archive::save(file, result_kind, result); }

std::optional<ReviewResult> read_result(const std::filesystem::path& file) {
  try {
    return Archive::load<ReviewResult>(file, result_kind, "");
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace admb
