#pragma once

#include <random>
#include <vector>

#include "contrib.h"

/// A model made of random statements, the same ones for a seed. Its values stay moderate and finite.
class RandomProgram {
 public:
  static constexpr int inputs = 5;

  /// What it may do that a replay cannot simply repeat.
  struct Habits {
    bool compares = false;            // Branches on variables.
    bool takes_values = false;        // Uses value(x) as a number.
    bool keeps_leftovers = false;     // Uses a variable of the evaluation before.
    bool branches_on_values = false;  // Which leaves no trace on the tape.
    int changes_at_call = 0;          // If not 0, its own counter adds a term from that call on.
  };

  RandomProgram(unsigned seed, Habits habits) : seed_(seed), habits_(habits) {}

  dvariable operator()(const dvar_vector& x);

  int calls = 0;

 private:
  int pick(int count) { return static_cast<int>(random_() % count); }
  double number() { return 0.25 + pick(1000) / 800.0; }
  dvector numbers();
  const dvariable& scalar() { return scalars_[pick(static_cast<int>(scalars_.size()))]; }
  const dvar_vector& vector() { return vectors_[pick(static_cast<int>(vectors_.size()))]; }
  dvariable scalar_statement();
  dvar_vector vector_statement(const dvar_vector& x);
  dvariable reduction(const dvar_vector& x);
  dvariable habit();

  unsigned seed_;
  Habits habits_;
  std::mt19937 random_;
  int length_ = 0;
  std::vector<dvariable> scalars_;
  std::vector<dvar_vector> vectors_;
  dvariable leftover_ = 0.5;
};
