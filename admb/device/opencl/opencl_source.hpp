#pragma once

#include <string>

#include "admb/device/sweep_program.hpp"

/// The OpenCL C that is written at run time, around the sources in opencl_kernels/.
namespace admb {

/// Defines the kernel `batch`.
[[nodiscard]] std::string batch_source(const Batch& batch);

/// Defines the kernel `elements`, which runs a formula of ArrayProgram::Elements. Given weights, it gives each result
/// times its weight, where a weight of zero passes nothing on.
[[nodiscard]] std::string elements_source(const RowProgram& formula);

/// Defines the kernel `sweep`, which runs steps with these formulas. A work-item takes `strip` vectors of elements.
[[nodiscard]] std::string sweep_source(std::span<const SweepProgram::Formula> formulas, bool is_reverse,
                                       std::size_t strip);

/// The kernel `rows`, which runs a whole RowProgram, and where it leaves what.
///
/// Each work-item adds up its own rows, and stores its share of each sum. Steps whose rows need more than that, or
/// for which there would be too many sums, go to work columns, after one for each wide product, which must be filled
/// before the launch.
struct RowKernel {
  /// With `in_blocks` a work-item takes neighbouring rows, which suits a CPU; otherwise neighbouring items do.
  RowKernel(const RowProgram& program, const RowData& data, std::size_t lanes, bool in_blocks);
  RowKernel() = default;

  struct Place {
    bool is_summed;
    std::size_t first;  ///< Its first sum, or its work column.
  };

  std::string source;
  std::vector<std::uint32_t> wide_variables;  ///< By work column.
  std::vector<Place> places;                  ///< By output. A square cross has sums for its lower triangle only.
  std::size_t sums = 0, work_columns = 0;
  std::size_t size = 0;  ///< Roughly, in statements.
};

}  // namespace admb
