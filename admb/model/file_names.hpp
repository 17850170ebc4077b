#pragma once

#include <string>

/// What a model's files are called. A model may change its name while it runs, so ask at the time of writing.
namespace admb {

/// The model's name, with the folder of -wd, and `extension`.
[[nodiscard]] std::string model_file(const std::string& extension);
/// The same without the folder.
[[nodiscard]] std::string model_file_name(const std::string& extension);
/// A file in that folder whose name is not the model's, such as admodel.hes.
[[nodiscard]] std::string working_file(const std::string& name);

/// ".par" for "par" in the last phase, and ".p01" and so on before it.
[[nodiscard]] std::string phase_extension(const std::string& last);

}  // namespace admb
