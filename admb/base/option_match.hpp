#pragma once

/// The position of `flag` in argv, or -1.
int option_match(int argc, const char* const* argv, const char* flag);

/// The same, and counts in `values` the words that follow the flag, up to the next that starts with '-'.
int option_match(int argc, const char* const* argv, const char* flag, int& values);
