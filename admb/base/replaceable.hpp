#pragma once

/// Marks the definition of one of ADMB's functions, so that a model's own with the same signature takes its place, as
/// it does under ADMB. Windows' linker does not look for such definitions in a library, so there the mark is empty,
/// and `admb` tells the linker to take the first of two definitions.
#ifdef _WIN32
#define ADMB_REPLACEABLE
#else
#define ADMB_REPLACEABLE [[gnu::weak]]
#endif
