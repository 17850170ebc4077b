#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace admb::tpl {

/// A user's file of OpenCL C. Each function in it that returns a jet, from one to three jets and reals, is a kernel.
class KernelFile {
 public:
  /// `tag` tells this file's C++ from that of the model's others. Throws SyntaxError if there is no kernel.
  KernelFile(std::string file, std::string_view text, int tag);

  /// The kernels' names. Each is a Kernel in the namespace admb::user_kernels.
  [[nodiscard]] std::vector<std::string> names() const;
  /// C++ that makes each a function which a model can call.
  [[nodiscard]] std::string declarations() const;
  /// A C++ source file that compiles them for the CPU, and holds their text for a device.
  [[nodiscard]] std::string definitions() const;

 private:
  struct Parameter {
    std::string name;
    bool is_data;
  };
  struct Signature {
    std::string name;
    std::vector<Parameter> parameters;
  };

  std::string file_, text_;
  int tag_;
  std::vector<Signature> kernels_;
};

}  // namespace admb::tpl
