#pragma once

namespace admb {
/// Says that the model reads this flag, now or later, so that it is not taken for ours. Translated models call it.
void claim_flag(const char* flag);
}  // namespace admb

/// The position of `flag` in argv, or -1.
int option_match(int argc, const char* const* argv, const char* flag);

/// The same, and counts in `values` the words that follow the flag, up to the next that starts with '-'.
int option_match(int argc, const char* const* argv, const char* flag, int& values);

/// The same among the words of one text, which are counted from 1.
int option_match(const char* words, const char* flag);
int option_match(const char* words, const char* flag, int& values);
