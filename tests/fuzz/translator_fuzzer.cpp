// Any bytes, as a template and as a file of kernels, are translated or refused with a line that they have.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "admb/tpl/kernel_file.hpp"
#include "admb/tpl/syntax.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  using namespace admb::tpl;
  const std::string_view text(reinterpret_cast<const char*>(bytes), size);
  const auto lines = 1 + std::ranges::count(text, '\n') + std::ranges::count(text, '\r');
  const auto attempt = [&](const auto& work) {
    try {
      work();
    } catch (const SyntaxError& error) {
      if (error.line < 1 || error.line > lines) std::abort();
    }
  };
  attempt([&] { static_cast<void>(generate(parse(text), "m.tpl", "m.htp", "")); });
  attempt([&] {
    const KernelFile kernels("k.cl", text, 1);
    static_cast<void>(kernels.declarations() + kernels.definitions());
  });
  return 0;
}
