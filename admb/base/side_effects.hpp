#pragma once

/// What an evaluation does besides computing its objective, which a replay would leave undone.
namespace admb {

/// `deed` completes "the model ...", and must be a literal.
void note_unrepeatable(const char* deed);
void note_output();

}  // namespace admb
