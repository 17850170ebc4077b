#include "admb/device/opencl/opencl_faults.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <future>
#include <thread>

#include "admb/base/error.hpp"
#include "admb/base/interruption.hpp"
#include "admb/device/profile.hpp"

namespace admb {
namespace {

struct KnownStatus {
  int code;
  const char* name;
  const char* meaning = nullptr;  ///< For those that are not faults of the caller.
};

#define ADMB_STATUS(name) name, #name
constexpr KnownStatus known_statuses[] = {
    {ADMB_STATUS(CL_DEVICE_NOT_FOUND), "the driver has no device"},
    {ADMB_STATUS(CL_DEVICE_NOT_AVAILABLE), "the device is switched off, or another program has it to itself"},
    {ADMB_STATUS(CL_COMPILER_NOT_AVAILABLE), "the driver has no compiler"},
    {ADMB_STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE), "the device is out of memory"},
    {ADMB_STATUS(CL_OUT_OF_RESOURCES), "the device lacks memory or registers, or was reset"},
    {ADMB_STATUS(CL_OUT_OF_HOST_MEMORY), "the driver is out of the computer's memory"},
    {ADMB_STATUS(CL_BUILD_PROGRAM_FAILURE), "the driver's compiler refused a kernel"},
    {ADMB_STATUS(CL_MAP_FAILURE), "the device's memory cannot be shared"},
    {ADMB_STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST), "an earlier kernel failed"},
    {ADMB_STATUS(CL_INVALID_COMMAND_QUEUE), "the device may have been reset"},
    {ADMB_STATUS(CL_INVALID_BUFFER_SIZE), "an array exceeds the device's largest buffer"},
    {ADMB_STATUS(CL_INVALID_WORK_GROUP_SIZE), "the device cannot run so many work-items together"},
    {ADMB_STATUS(CL_PLATFORM_NOT_FOUND_KHR), "no driver is installed"},
    {ADMB_STATUS(CL_MEM_COPY_OVERLAP)},
    {ADMB_STATUS(CL_INVALID_VALUE)},
    {ADMB_STATUS(CL_INVALID_DEVICE_TYPE)},
    {ADMB_STATUS(CL_INVALID_PLATFORM)},
    {ADMB_STATUS(CL_INVALID_DEVICE)},
    {ADMB_STATUS(CL_INVALID_CONTEXT)},
    {ADMB_STATUS(CL_INVALID_QUEUE_PROPERTIES)},
    {ADMB_STATUS(CL_INVALID_HOST_PTR)},
    {ADMB_STATUS(CL_INVALID_MEM_OBJECT)},
    {ADMB_STATUS(CL_INVALID_BINARY)},
    {ADMB_STATUS(CL_INVALID_BUILD_OPTIONS)},
    {ADMB_STATUS(CL_INVALID_PROGRAM)},
    {ADMB_STATUS(CL_INVALID_PROGRAM_EXECUTABLE)},
    {ADMB_STATUS(CL_INVALID_KERNEL_NAME)},
    {ADMB_STATUS(CL_INVALID_KERNEL_DEFINITION)},
    {ADMB_STATUS(CL_INVALID_KERNEL)},
    {ADMB_STATUS(CL_INVALID_ARG_INDEX)},
    {ADMB_STATUS(CL_INVALID_ARG_VALUE)},
    {ADMB_STATUS(CL_INVALID_ARG_SIZE)},
    {ADMB_STATUS(CL_INVALID_KERNEL_ARGS)},
    {ADMB_STATUS(CL_INVALID_WORK_DIMENSION)},
    {ADMB_STATUS(CL_INVALID_WORK_ITEM_SIZE)},
    {ADMB_STATUS(CL_INVALID_GLOBAL_OFFSET)},
    {ADMB_STATUS(CL_INVALID_EVENT_WAIT_LIST)},
    {ADMB_STATUS(CL_INVALID_EVENT)},
    {ADMB_STATUS(CL_INVALID_OPERATION)},
    {ADMB_STATUS(CL_INVALID_GLOBAL_WORK_SIZE)},
    {ADMB_STATUS(CL_INVALID_PROPERTY)},
    {ADMB_STATUS(CLBlastInvalidLocalMemUsage), "the device has too little local memory"},
    {ADMB_STATUS(CLBlastNoDoublePrecision), "the device has no doubles"},
    {ADMB_STATUS(CLBlastDatabaseError), "CLBlast has no settings for this device"},
    {ADMB_STATUS(CLBlastInvalidDimension)},
    {ADMB_STATUS(CLBlastInsufficientMemoryTemp)},
    {ADMB_STATUS(CLBlastUnknownError)},
    {ADMB_STATUS(CLBlastUnexpectedError)}};
#undef ADMB_STATUS

double seconds_for_a_build() {
  constexpr double by_default = 20;
  const char* given = std::getenv("ADMB_BUILD_SECONDS");
  if (given == nullptr || *given == '\0') return by_default;
  char* end = nullptr;
  const double seconds = std::strtod(given, &end);
  if (*end == '\0' && seconds > 0) return seconds;
  warn(fmt::format("ADMB_BUILD_SECONDS is \"{}\", which is not a number above 0, so {} is used", given, by_default));
  return by_default;
}

}  // namespace

std::string explained(const cl::Error& error) {
  const std::string call = fmt::format("{} returned {}", error.what(), error.err());
  const KnownStatus* known = std::ranges::find(known_statuses, error.err(), &KnownStatus::code);
  if (known == std::end(known_statuses)) return call + ", a code of the driver's own";
  return fmt::format("{}, {}{}{}", call, known->name, known->meaning != nullptr ? ": " : "",
                     known->meaning != nullptr ? known->meaning : "");
}

void wait_for_compiler(std::function<void()> work) {
  constexpr std::chrono::milliseconds between_looks(50);
  static const double limit = seconds_for_a_build();
  std::packaged_task<void()> task(std::move(work));
  std::future<void> outcome = task.get_future();
  std::thread builder(std::move(task));
  const profile::Stopwatch watch;
  while (outcome.wait_for(between_looks) != std::future_status::ready) {
    if (!Interruption::has_come() && watch.seconds() < limit) continue;
    builder.detach();
    throw BuildAbandoned(Interruption::has_come()
                             ? "when the run was interrupted"
                             : fmt::format("after {:g} s; ADMB_BUILD_SECONDS can allow it longer", limit));
  }
  builder.join();
  outcome.get();
}

}  // namespace admb
