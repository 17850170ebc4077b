#include "admb/model/file_names.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "admb/model/parameters.hpp"

namespace admb {

std::string model_file(const std::string& extension) { return ad_comm::adprogram_name.text() + extension; }

std::string model_file_name(const std::string& extension) {
  return std::filesystem::path(model_file(extension)).filename().string();
}

std::string working_file(const std::string& name) { return ad_comm::working_directory_path.text() + name; }

std::string phase_extension(const std::string& last) {
  if (initial_params::current_phase == initial_params::max_number_phases) return "." + last;
  return fmt::format(".{}{:02}", last[0], initial_params::current_phase);
}

}  // namespace admb

adstring initial_params::get_reportfile_name() { return admb::phase_extension("rep"); }
