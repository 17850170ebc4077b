#pragma once

#include <string_view>

/// The flags that anyone has asked about, be it the library or a model through option_match().
namespace admb {

void note_asked_flag(std::string_view flag);
[[nodiscard]] bool is_asked_flag(std::string_view flag);
/// Whether the model has asked about it, or its template names it.
[[nodiscard]] bool is_models_flag(std::string_view flag);

}  // namespace admb
