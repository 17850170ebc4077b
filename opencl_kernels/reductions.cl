// What finishes the sums of a generated kernel, in an order that is the same on every run. LANES is 1, and work-groups
// have at most GROUP items. Matrices lie column after column, `stride` apart.

// Each column is cut into `parts`, and each work-group adds up one part, times the weights if `weights_at` is not
// negative. It writes the total and then its error. With `partners`, each column has a sum for each of so many columns
// from `partners_at`, which are a further factor.
__kernel void column_sums(__global const real* matrix, long matrix_at, long stride, int rows, int parts,
                          __global const real* weights, long weights_at, int partners, long partners_at,
                          __global real* results, int results_at) {
  __local running_sum shares[GROUP];
  const int group = get_group_id(0);
  const int item = get_local_id(0);
  const int items = get_local_size(0);
  const int sums_a_column = max(partners, 1);
  __global const real* column = matrix + matrix_at + group / parts / sums_a_column * stride;
  __global const real* partner = matrix + partners_at + group / parts % sums_a_column * stride;
  running_sum sum = empty_sum();
#pragma unroll 4
  for (int i = group % parts * items + item; i < rows; i += parts * items) {
    const real weighted = weights_at < 0 ? column[i] : column[i] * weights[weights_at + i];
    sum = sum_plus(sum, partners == 0 ? weighted : weighted * partner[i]);
  }
  shares[item] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (item != 0) return;
  for (int other = 1; other < items; ++other) {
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

// A sparse matrix times a vector. Row r has the terms from starts[r] to before starts[r + 1], and gives element
// targets[r] of the result, or adds to it. Without weights all are 1, and without targets they count upwards. Without
// members, the terms are neighbouring parts of a long sum, whose rounding errors are carried along.
__kernel void sparse_product(int rows, int rows_an_item, __global const real* from, __global const uint* members,
                             __global const real* weights, __global const uint* starts, int adds,
                             __global const uint* targets, __global real* to, long to_at) {
  const long first_row = get_global_id(0) * rows_an_item;
  for (long row = first_row; row < min((long)rows, first_row + rows_an_item); ++row) {
    const uint end = starts[row + 1];
    running_sum sum = empty_sum();
    if (!members) {
      for (uint k = starts[row]; k < end; ++k) sum = careful_plus(sum, from[k]);
    } else if (!weights) {
      for (uint k = starts[row]; k < end; ++k) sum = sum_plus(sum, from[members[k]]);
    } else {
      for (uint k = starts[row]; k < end; ++k) sum = sum_plus(sum, weights[k] * from[members[k]]);
    }
    const real total = sum.total + sum.error;
    __global real* place = to + to_at + (targets ? targets[row] : row);
    *place = adds ? *place + total : total;
  }
}

// c = a * b + keep * c, with one work-item for each element of c, where CLBlast is missing. A layout is a matrix's
// first place, and the steps from one row to the next and from one column to the next.
__kernel void plain_product(int rows, int inner, int columns, __global const real* a, long4 a_layout,
                            __global const real* b, long4 b_layout, real keep, __global real* c, long4 c_layout) {
  const long row = get_global_id(0) % rows;
  const long column = get_global_id(0) / rows;
  if (column >= columns) return;
  a += a_layout.x + row * a_layout.y;
  b += b_layout.x + column * b_layout.z;
  c += c_layout.x + row * c_layout.y + column * c_layout.z;
  running_sum sum = empty_sum();
  if (keep != 0) sum = sum_plus(sum, keep * *c);
  for (int k = 0; k < inner; ++k) sum = sum_plus(sum, a[k * a_layout.z] * b[k * b_layout.y]);
  *c = sum.total + sum.error;
}
