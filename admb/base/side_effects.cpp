#include "admb/base/side_effects.hpp"

#include <cstdio>
#include <iostream>
#include <locale>

#include "admb/base/platform.hpp"
#include "admb/base/side_effect_watch.hpp"

namespace admb {
namespace {

constinit thread_local const char* last_deed = nullptr;
constinit thread_local std::uint64_t outputs_noted = 0;

/// A model's own streams keep what they are given in buffers that we cannot reach, but they format numbers with this.
class NotingNumbers final : public std::num_put<char> {
#define ADMB_NOTING(T)                                                                         \
  iter_type do_put(iter_type out, std::ios_base& format, char fill, T number) const override { \
    note_output();                                                                             \
    return num_put::do_put(out, format, fill, number);                                         \
  }

 protected:
  using num_put::do_put;
  ADMB_NOTING(long)
  ADMB_NOTING(unsigned long)
  ADMB_NOTING(double)
#undef ADMB_NOTING
};

struct Installation {
  Installation() {
    std::locale::global(std::locale(std::locale(), new NotingNumbers));
    for (std::ostream* stream : {&std::cout, &std::cerr, &std::clog}) stream->imbue(std::locale());
  }
  std::ios_base::Init standard_streams;
};
[[gnu::init_priority(101)]] const Installation installation;  // Before the streams in a GLOBALS_SECTION are made.

std::uint64_t output_so_far() {
  std::cout.flush();
  std::fflush(nullptr);
  return outputs_noted + platform::bytes_written();
}

}  // namespace

void note_unrepeatable(const char* deed) { last_deed = deed; }

void note_output() { ++outputs_noted; }

SideEffects::SideEffects() : output_before_(output_so_far()) { last_deed = nullptr; }

const char* SideEffects::unrepeatable() { return last_deed; }

bool SideEffects::has_written() const { return output_so_far() != output_before_; }

}  // namespace admb
