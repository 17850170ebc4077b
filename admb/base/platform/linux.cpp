#ifdef __linux__

#include <malloc.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <thread>

#include "admb/base/platform.hpp"
#include "admb/base/platform/cores.hpp"

namespace admb::platform {

std::vector<std::string> opencl_libraries() { return {"libOpenCL.so.1"}; }

std::vector<std::string> clblast_libraries() { return {"libclblast.so.1"}; }

std::filesystem::path executable_path() { return std::filesystem::canonical("/proc/self/exe"); }

std::uint64_t bytes_written() {
  std::ifstream counters("/proc/thread-self/io");
  std::uint64_t count = 0;
  for (std::string name; counters >> name >> count && name != "wchar:";) continue;
  return count;
}

int usable_cores() {
  auto cores = static_cast<int>(std::thread::hardware_concurrency());
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
  return std::min(cores, cores_by_quota("/proc/self/cgroup", "/sys/fs/cgroup").value_or(cores));
}

void end_with_parent() { prctl(PR_SET_PDEATHSIG, SIGTERM); }

void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
#endif
}

void prefer_large_pages(void* block, std::size_t bytes) {
  constexpr std::size_t page = 4096;
  constexpr std::size_t worthwhile = 4 << 20;
  const std::size_t offset = reinterpret_cast<std::uintptr_t>(block) % page;
  if (bytes >= worthwhile) madvise(static_cast<char*>(block) - offset, bytes + offset, MADV_HUGEPAGE);
}

}  // namespace admb::platform

#endif
