#include "admb/base/side_effects.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <iostream>
#include <locale>
#include <sstream>
#include <utility>
#include <vector>

#include "admb/base/never_destroyed.hpp"
#include "admb/base/number_output.hpp"
#include "admb/base/platform.hpp"
#include "admb/base/platform/null_device.hpp"
#include "admb/base/side_effect_watch.hpp"

namespace admb {
namespace {

constinit thread_local const char* last_deed = nullptr;
constinit thread_local std::uint64_t outputs_noted = 0;

/// What has been seen since the SideEffects was made.
struct Seen {
  void add(std::string_view text) {
    constexpr std::uint64_t fnv_prime = 0x100000001b3U;
    for (const char letter : text) hash = (hash ^ static_cast<unsigned char>(letter)) * fnv_prime + 1;
  }

  std::uint64_t hash = 0;
  std::uint64_t console_bytes = 0;
  std::vector<std::string> rewritten_files;
  std::vector<std::ios_base*> streams;  ///< Those that were given a number, and still exist.
  bool has_used_file_stream = false;
};
constinit thread_local Seen* seen = nullptr;

/// A model's own streams keep what they are given in buffers that we cannot reach, but they format numbers with this.
class NotingNumbers final : public std::num_put<char> {
#define ADMB_NOTING(T)                                                                         \
  iter_type do_put(iter_type out, std::ios_base& format, char fill, T number) const override { \
    note_number_on(format);                                                                    \
    return num_put::do_put(out, format, fill, number);                                         \
  }

 protected:
  using num_put::do_put;
  ADMB_NOTING(long)
  ADMB_NOTING(unsigned long)
  ADMB_NOTING(long long)
  ADMB_NOTING(unsigned long long)
  ADMB_NOTING(long double)
#undef ADMB_NOTING
  iter_type do_put(iter_type out, std::ios_base& format, char fill, double number) const override;
};

/// The locale that every stream starts with. It is never destroyed, since a model's own destructors may write.
const std::locale& noting_locale() {
  static const std::locale& locale = *new std::locale(std::locale::classic(), new NotingNumbers);
  return locale;
}

NotingNumbers::iter_type NotingNumbers::do_put(iter_type out, std::ios_base& format, char fill, double number) const {
  note_number_on(format);
  if (const auto end = put_quickly(out, format, fill, number, noting_locale())) return *end;
  return num_put::do_put(out, format, fill, number);
}

/// Stands between one of the console's streams and its buffer.
class Listener final : public std::streambuf {
 public:
  void join(std::ostream& stream, bool is_discarded) {
    if (stream.rdbuf() == this || stream.rdbuf() == nullptr) return;
    buffer_ = stream.rdbuf();
    is_discarded_ = is_discarded;
    give(stream, this);
  }
  void leave(std::ostream& stream) {
    if (stream.rdbuf() == this) give(stream, buffer_);
  }

 protected:
  std::streamsize xsputn(const char* text, std::streamsize count) override {
    if (seen != nullptr) seen->console_bytes += count;
    if (seen != nullptr && !is_discarded_) seen->add({text, static_cast<std::size_t>(count)});
    return buffer_->sputn(text, count);
  }
  int overflow(int letter) override {
    const char text = traits_type::to_char_type(letter);
    return letter == traits_type::eof() || xsputn(&text, 1) == 1 ? traits_type::not_eof(letter) : traits_type::eof();
  }
  int sync() override { return buffer_->pubsync(); }

 private:
  static void give(std::ostream& stream, std::streambuf* buffer) {
    const std::ios_base::iostate state = stream.rdstate();  // A model may have silenced it with this.
    stream.rdbuf(buffer);
    stream.clear(state);
  }

  std::streambuf* buffer_ = nullptr;
  bool is_discarded_ = false;
};

struct Console {
  std::array<std::ostream*, 3> streams{&std::cout, &std::cerr, &std::clog};
  std::array<std::streambuf*, 3> own_buffers{std::cout.rdbuf(), std::cerr.rdbuf(), std::clog.rdbuf()};
  std::array<Listener, 3> listeners;
};
/// It is never destroyed, since a model may call exit() while it is watched, and print as it goes.
Console& console() {
  static Console& only = *new Console;
  return only;
}

std::uint64_t bytes_so_far() {
  std::cout.flush();
  std::fflush(nullptr);
  return platform::bytes_written();
}

void forget_stream(std::ios_base::event event, std::ios_base& stream, int /*index*/) {
  if (event == std::ios_base::erase_event && seen != nullptr) std::erase(seen->streams, &stream);
}

}  // namespace

bool watch_streams() {
  static const std::ios_base::Init standard_streams;
  std::locale::global(noting_locale());
  for (std::ostream* stream : console().streams) stream->imbue(noting_locale());  // That also notes their own buffers.
  return true;
}

void note_unrepeatable(const char* deed) { last_deed = deed; }

void note_output() { ++outputs_noted; }

void note_number_on(std::ios_base& stream) {
  if (seen == nullptr || std::ranges::find(seen->streams, &stream) != seen->streams.end()) return;
  const auto* out = dynamic_cast<const std::ostream*>(&stream);
  std::streambuf* buffer = out == nullptr ? nullptr : out->rdbuf();
  if (dynamic_cast<const Listener*>(buffer) != nullptr) return;
  if (dynamic_cast<const std::stringbuf*>(buffer) == nullptr) seen->has_used_file_stream = true;
  seen->streams.push_back(&stream);
  static const int has_callback = std::ios_base::xalloc();
  if (std::exchange(stream.iword(has_callback), 1) == 0) stream.register_callback(forget_stream, 0);
}

void note_rewritten_file(const char* name) {
  if (seen == nullptr) return;
  seen->rewritten_files.emplace_back(name);
  seen->add(name);
}

SideEffects::SideEffects() : noted_before_(outputs_noted), bytes_before_(bytes_so_far()) {
  last_deed = nullptr;
  thread_local Seen& storage = never_destroyed<Seen>();
  storage = {};
  seen = &storage;
  for (std::size_t i = 0; i < console().streams.size(); ++i) {
    std::ostream& stream = *console().streams.at(i);
    const bool has_own_buffer = stream.rdbuf() == console().own_buffers.at(i);
    console().listeners.at(i).join(stream, has_own_buffer && platform::is_null_device(i == 0 ? stdout : stderr));
  }
}

SideEffects::~SideEffects() {
  for (std::size_t i = 0; i < console().streams.size(); ++i) console().listeners.at(i).leave(*console().streams.at(i));
  seen = nullptr;
}

const char* SideEffects::unrepeatable() { return last_deed; }

std::optional<std::uint64_t> SideEffects::output() const {
  // A stream that outlives the evaluation may hold what it was given until much later.
  if (outputs_noted != noted_before_ || !seen->streams.empty()) return std::nullopt;
  if (seen->has_used_file_stream && seen->rewritten_files.empty()) return std::nullopt;
  const std::uint64_t written = bytes_so_far() - bytes_before_;
  std::uint64_t explained = seen->console_bytes;
  for (const std::string& name : seen->rewritten_files) {
    std::error_code error;
    if (const std::uintmax_t size = std::filesystem::file_size(name, error); !error) explained += size;
  }
  return written <= explained ? std::optional(seen->hash) : std::nullopt;
}

}  // namespace admb
