#pragma once

#include <fstream>

#include "admb/base/adstring.hpp"
#include "admb/base/binary_stream.hpp"
#include "admb/base/cifstream.hpp"

/// Which of -replicates this run is, from 1; 0 for the fit that comes before them, or without that flag.
[[nodiscard]] int replicate_index();
/// A positive seed for a random_number_generator, which no other replicate of the run has.
[[nodiscard]] int replicate_seed();

/// A model program's name, arguments and input files.
class ad_comm {
 public:
  /// Acts on the flags that need no model, such as -help and -device, and opens the data and the starting values.
  ad_comm(int count, char** words);

  static int argc;
  static char** argv;
  /// What the names of the model's files start with.
  static adstring adprogram_name;
  static adstring working_directory_path;
  static cifstream* global_datafile;
  /// At most one of these is set: the text or the binary file that gives the starting values.
  static cifstream* global_parfile;
  static uistream* global_bparfile;
  static std::ofstream* global_logfile;

  /// Each reads on in another file, from `position` if given, and returns how far the last one had been read.
  static std::streampos change_datafile_name(const adstring& file, const std::streampos& position = 0);
  static std::streampos change_pinfile_name(const adstring& file, const std::streampos& position = 0);
};
