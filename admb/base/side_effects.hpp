#pragma once

/// What an evaluation does besides computing its objective, which a replay would leave undone.
namespace admb {

/// `deed` completes "the model ...", and must be a literal.
void note_unrepeatable(const char* deed);
void note_output();

/// Has streams that are made from now on tell when they are given a number. A model includes this header first, so
/// that comes before the streams of its GLOBALS_SECTION.
bool watch_streams();
inline const bool are_streams_watched = watch_streams();

}  // namespace admb
