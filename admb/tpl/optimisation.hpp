#pragma once

#include "admb/tpl/syntax.hpp"

/// Which of a template's functions are not worth optimising. Half of a large model reads its data and writes reports,
/// and optimising takes three times as long as the rest of compiling.
///
/// That PROCEDURE_SECTION never reaches a function says little. It does reach Stock Synthesis's reports, for -mceval,
/// and a short function that it does not reach can hold most of a run's time, as a simulation or a search for MSY does.
namespace admb::tpl {

/// For a section that runs once, or once a phase.
[[nodiscard]] bool is_long(const Code& section, std::size_t declarations = 0);
/// Whether a function is long, and so much of it writes to streams that they will take its time.
[[nodiscard]] bool is_mostly_output(const Code& body);

/// C++ that defines ADMB_UNOPTIMISED, the attribute of such a function. At -O0, the checks of a fortified C library
/// give false warnings.
inline constexpr const char* unoptimised_definition = R"(#if defined(ADMB_OPTIMISE_ALL) || !defined(__OPTIMIZE__)
#define ADMB_UNOPTIMISED
#elif defined(__clang__)
#define ADMB_UNOPTIMISED [[clang::optnone]]
#elif defined(_FORTIFY_SOURCE) && _FORTIFY_SOURCE > 0
#define ADMB_UNOPTIMISED [[gnu::optimize("Og")]]
#else
#define ADMB_UNOPTIMISED [[gnu::optimize("O0")]]
#endif
)";

}  // namespace admb::tpl
