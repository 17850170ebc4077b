#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <iostream>
#include <random>
#include <sstream>
#include <string>

/// Within `tolerance` of x, relative to |x| + scale.
inline doctest::Approx near(double x, double tolerance = 1e-13, double scale = 0) {
  return doctest::Approx(x).epsilon(tolerance).scale(scale);
}

inline bool contains(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

/// What `action` throws; empty if it does not.
template <class Action>
std::string message_of(const Action& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

#define CHECK_CONTAINS(text, part)     \
  do {                                 \
    const std::string& whole = (text); \
    CAPTURE(whole);                    \
    CHECK(contains(whole, part));      \
  } while (false)
#define CHECK_REFUSED(expression, part) CHECK_CONTAINS(message_of([&] { static_cast<void>(expression); }), part)

/// Keeps what is written to standard error while it exists.
class Warnings {
 public:
  Warnings() : original_(std::cerr.rdbuf(text_.rdbuf())) {}
  Warnings(const Warnings&) = delete;
  Warnings& operator=(const Warnings&) = delete;
  ~Warnings() { std::cerr.rdbuf(original_); }
  [[nodiscard]] std::string text() const { return text_.str(); }

 private:
  std::ostringstream text_;
  std::streambuf* original_;
};

class TemporaryFile {
 public:
  explicit TemporaryFile(const std::string& bytes)
      : path_((std::filesystem::temp_directory_path() / ("admb-test-" + std::to_string(std::random_device()())))
                  .string()) {
    std::ofstream(path_, std::ios::binary) << bytes;
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { std::remove(path_.c_str()); }
  [[nodiscard]] const char* path() const { return path_.c_str(); }

 private:
  std::string path_;
};
