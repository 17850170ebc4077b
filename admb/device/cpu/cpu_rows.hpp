#pragma once

#include "admb/device/row_program.hpp"

namespace admb {

/// Runs a program with SIMD and threads, a strip of rows at a time so that its steps stay in the cache, and fills the
/// outputs' results.
void run_rows_on_cpu(const RowProgram& program, const RowData& data, const double* inputs, double* results);

}  // namespace admb
