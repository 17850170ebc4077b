// What finishes the sums of a generated kernel, in an order that is the same on every run. LANES is 1, and work-groups
// have GROUP items. Matrices lie column after column, `stride` apart.

// Each column is cut into `parts`, and each work-group adds up one part, times the weights if `weights_at` is not
// negative. It writes the total and then its error.
__kernel void column_sums(__global const real* matrix, long matrix_at, long stride, int rows, int parts,
                          __global const real* weights, long weights_at, __global real* results, int results_at) {
  __local running_sum shares[GROUP];
  const int group = get_group_id(0);
  const int item = get_local_id(0);
  __global const real* column = matrix + matrix_at + group / parts * stride;
  running_sum sum = empty_sum();
#pragma unroll 4
  for (int i = group % parts * GROUP + item; i < rows; i += parts * GROUP) {
    sum = sum_plus(sum, weights_at < 0 ? column[i] : column[i] * weights[weights_at + i]);
  }
  shares[item] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item != 0) return;
  for (int other = 1; other < GROUP; ++other) {
    sum = sum_plus(sum, shares[other].total);
    sum.error += shares[other].error;
  }
  results[results_at + 2 * group] = sum.total;
  results[results_at + 2 * group + 1] = sum.error;
}

// Segment s adds up the values of rows order[starts[s]] to order[starts[s + 1] - 1].
__kernel void segment_sums(__global const real* values, long values_at, __global const uint* order,
                           __global const uint* starts, int segments, __global real* results, int results_at) {
  const int segment = get_global_id(0);
  if (segment >= segments) return;
  running_sum sum = empty_sum();
  for (uint i = starts[segment]; i < starts[segment + 1]; ++i) sum = sum_plus(sum, values[values_at + order[i]]);
  results[results_at + segment] = sum.total + sum.error;
}

// Copies a matrix of `count` elements, with each row times its weight, for X'WX.
__kernel void weigh_rows(__global const real* matrix, long matrix_at, long stride, int rows, int count,
                         __global const real* weights, long weights_at, __global real* results) {
  const int i = get_global_id(0);
  if (i < count) results[i] = matrix[matrix_at + i / rows * stride + i % rows] * weights[weights_at + i % rows];
}

// CLBlast's GEMV reads its result even when told to overwrite it.
__kernel void clear(__global real* values, long first, int count) {
  if (get_global_id(0) < count) values[first + get_global_id(0)] = 0.0;
}
