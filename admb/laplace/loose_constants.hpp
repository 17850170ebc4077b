#pragma once

#include <memory>
#include <vector>

#include "admb/laplace/inner_program.hpp"
#include "admb/tape/tape.hpp"

namespace admb {

/// The constants of a recording that differ from those of the one before, as they do where a model uses a value() as a
/// number. A program that takes them as inputs, after its parameters, serves for all such recordings.
class LooseConstants {
 public:
  /// Compares this thread's recording with the last that it was shown. If the two have other operations, it starts
  /// afresh with no loose constants.
  void compare(std::size_t inputs);
  [[nodiscard]] Index count() const { return static_cast<Index>(slots_.size() + data_.size()); }

  /// Whether this thread's recording has other values in their places than those that were last taken.
  [[nodiscard]] bool have_changed() const { return read() != values_; }
  void take_values() { values_ = read(); }
  /// Makes a program that has them as its last parameters one of the other parameters alone, which reads the values
  /// that were last taken. This object must outlive it.
  [[nodiscard]] std::unique_ptr<InnerProgram> supplied_to(std::unique_ptr<InnerProgram> program) const;

  /// While one exists, this thread's recording holds marks in their places; see Graph::Options. Recordings with the
  /// same fingerprint then differ in nothing but their loose constants.
  class Marks {
   public:
    explicit Marks(const LooseConstants& constants);
    Marks(const Marks&) = delete;
    Marks& operator=(const Marks&) = delete;
    ~Marks();

   private:
    std::vector<std::pair<double*, double>> originals_;
  };

 private:
  /// Where this thread's tape holds one; null if it is too short.
  [[nodiscard]] double* place_of(Index number) const;
  [[nodiscard]] Vector read() const;

  std::vector<Index> slots_, data_;  ///< Places among the tape's values, and in its data.
  Vector values_;
  std::uint64_t operations_ = 0;  ///< A hash of the last recording's entries.
  std::vector<double> last_values_, last_data_;
};

}  // namespace admb
