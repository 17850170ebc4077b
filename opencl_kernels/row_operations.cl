// The steps of an ArrayProgram, and their reverses, which add to the adjoints of an operand. LANES is 1, matrices lie
// row after row, and each kernel has one work-item for each of `count` things. No two items write the same number.

// A matrix as a buffer and its place there.
#define MATRIX(name) __global real *name, long name##_at
#define LIST(name) __global const uint* name
#define ITEM(i)                    \
  const long i = get_global_id(0); \
  if (i >= count) return

// As in RowOperation::Kind.
enum { SUM, MEAN, MIN, MAX, MEDIAN };

real total_of(running_sum sum) { return isfinite(sum.total) ? sum.total + sum.error : sum.total; }

// With no list, rows are in their own order.
long member(LIST(picks), long k) { return picks ? picks[k] : k; }

// Folds the rows of each segment. A mean divides by the size of the whole group, from `group_starts`. If it `adds`, a
// segment's result is added to the row that `targets` names.
__kernel void fold_segments(long count, long columns, int kind, MATRIX(m), LIST(picks), LIST(starts),
                            LIST(group_starts), int adds, LIST(targets), MATRIX(to)) {
  ITEM(i);
  const long segment = i / columns;
  const long j = i % columns;
  running_sum sum = empty_sum();
  real result = kind == MIN ? INFINITY : -INFINITY;
  for (long k = starts[segment]; k < starts[segment + 1]; ++k) {
    const real x = m[m_at + member(picks, k) * columns + j];
    if (kind <= MEAN) sum = sum_plus(sum, x);
    if (isnan(x) || (kind == MIN ? x < result : x > result)) result = x;
  }
  if (kind <= MEAN) result = total_of(sum);
  if (kind == MEAN) result /= group_starts[segment + 1] - group_starts[segment];
  __global real* place = to + to_at + member(targets, segment) * columns + j;
  *place = adds ? *place + result : result;
}

// One column of one group.
typedef struct {
  __global const real* values;
  LIST(picks);
  long columns;
  uint first, last;
} group_column;

long place_of(group_column group, uint k) { return member(group.picks, k) * group.columns; }

// Equal values keep the order of their rows.
bool precedes(group_column group, uint i, uint k) {
  const real a = group.values[place_of(group, i)];
  const real b = group.values[place_of(group, k)];
  return a < b || (a == b && i < k);
}

// The first NaN, or else the first of the least or greatest values.
uint extreme_of(group_column group, int kind) {
  uint best = group.first;
  real most = -INFINITY;
  for (uint k = group.first; k < group.last; ++k) {
    const real x = (kind == MIN ? -1 : 1) * group.values[place_of(group, k)];
    if (isnan(x)) return k;
    if (x > most) best = k, most = x;
  }
  return best;
}

// Quickselect without memory. Each pass ranks a pivot, and draws the next on either side of it, between the pivots
// so far, as the member with the least hash.
uint of_rank(group_column group, uint rank) {
  const uint none = UINT_MAX;
  const uint odd = 2654435761U;
  uint low = none, high = none, pivot = group.first + (group.last - group.first) / 2;
  for (;;) {
    uint below = 0, next_lower = none, next_higher = none;
    for (uint k = group.first; k < group.last; ++k) {
      if (precedes(group, k, pivot)) {
        ++below;
        if ((low == none || precedes(group, low, k)) && (next_lower == none || k * odd < next_lower * odd))
          next_lower = k;
      } else if (k != pivot && (high == none || precedes(group, k, high))) {
        if (next_higher == none || k * odd < next_higher * odd) next_higher = k;
      }
    }
    if (below == rank) return pivot;
    if (below < rank) low = pivot, pivot = next_higher;
    if (below > rank) high = pivot, pivot = next_lower;
  }
}

// The two middle members of a group of at most SHORT_GROUP, or its first NaN twice. Each value is read once, and is
// ranked by counting, with no branch that would part neighbouring work-items.
#define SHORT_GROUP 8
uint2 middle_of_short(group_column group) {
  const uint size = group.last - group.first;
  real x[SHORT_GROUP];
#pragma unroll
  for (uint k = 0; k < SHORT_GROUP; ++k) x[k] = k < size ? group.values[place_of(group, group.first + k)] : INFINITY;
  uint low = 0, high = 0, first_nan = SHORT_GROUP;
#pragma unroll
  for (uint k = 0; k < SHORT_GROUP; ++k) {
    uint rank = 0;
#pragma unroll
    for (uint other = 0; other < SHORT_GROUP; ++other) rank += other < k ? x[other] <= x[k] : x[other] < x[k];
    low = rank == (size - 1) / 2 ? k : low;
    high = rank == size / 2 ? k : high;
    first_nan = isnan(x[k]) ? min(first_nan, k) : first_nan;
  }
  return group.first + (first_nan < SHORT_GROUP ? (uint2)(first_nan) : (uint2)(low, high));
}

// The places of the two values, which may be one, whose mean is the group's minimum, maximum or median.
long2 picked(group_column group, int kind) {
  const uint size = group.last - group.first;
  if (kind == MEDIAN && size <= SHORT_GROUP) {
    const uint2 middle = middle_of_short(group);
    return (long2)(place_of(group, middle.x), place_of(group, middle.y));
  }
  uint low = extreme_of(group, kind);
  uint high = low;
  if (kind == MEDIAN && !isnan(group.values[place_of(group, low)])) {
    low = high = of_rank(group, size / 2);
    if (size % 2 == 0) low = of_rank(group, size / 2 - 1);
  }
  return (long2)(place_of(group, low), place_of(group, high));
}

real mean_at(__global const real* values, long2 at) {
  return at.x == at.y ? values[at.x] : 0.5 * values[at.x] + 0.5 * values[at.y];
}

void pass_to_picked(__global real* adjoints, long2 at, real weight) {
  adjoints[at.x] += 0.5 * weight;
  adjoints[at.y] += 0.5 * weight;
}

// These two leave groups of more than `longest` rows to long_groups.cl.
__kernel void group_medians(long count, long columns, long longest, MATRIX(m), LIST(picks), LIST(starts), MATRIX(to)) {
  ITEM(i);
  const uint g = (uint)i / (uint)columns;  // A GPU divides longs slowly, and no array has 2^31 elements.
  const group_column group = {m + m_at + (i - g * columns), picks, columns, starts[g], starts[g + 1]};
  if (group.last - group.first <= longest) to[to_at + i] = mean_at(group.values, picked(group, MEDIAN));
}

__kernel void reverse_picked(long count, long columns, long longest, int kind, MATRIX(m), LIST(picks), LIST(starts),
                             MATRIX(adjoints)) {
  ITEM(i);
  const group_column group = {m + m_at + i % columns, picks, columns, starts[i / columns], starts[i / columns + 1]};
  if (group.last - group.first <= longest)
    pass_to_picked(adjoints + m_at + i % columns, picked(group, kind), adjoints[adjoints_at + i]);
}

// `groups` has each row's group. With `starts` the result was a mean.
__kernel void reverse_sums(long count, long columns, long m_at, LIST(groups), LIST(starts), MATRIX(adjoints)) {
  ITEM(i);
  const long g = groups[i / columns];
  adjoints[m_at + i] += adjoints[adjoints_at + g * columns + i % columns] / (starts ? starts[g + 1] - starts[g] : 1);
}

__kernel void select_rows(long count, long columns, MATRIX(m), LIST(picks), MATRIX(to)) {
  ITEM(i);
  to[to_at + i] = m[m_at + picks[i / columns] * columns + i % columns];
}

__kernel void select_columns(long count, long columns, long width, MATRIX(m), LIST(picks), MATRIX(to)) {
  ITEM(i);
  to[to_at + i] = m[m_at + i / width * columns + picks[i % width]];
}

// One item for each row and each distinct column, whose copies are a segment of `places`.
__kernel void reverse_columns(long count, long columns, long width, long segments, long m_at, LIST(places),
                              LIST(starts), LIST(targets), MATRIX(adjoints)) {
  ITEM(i);
  const long row = i / segments;
  const long segment = i % segments;
  running_sum sum = empty_sum();
  for (uint k = starts[segment]; k < starts[segment + 1]; ++k)
    sum = sum_plus(sum, adjoints[adjoints_at + row * width + places[k]]);
  adjoints[m_at + row * columns + targets[segment]] += total_of(sum);
}

__kernel void ensure_nonzero(long count, real least, MATRIX(m), MATRIX(to)) {
  ITEM(i);
  const real x = m[m_at + i];
  to[to_at + i] = fabs(x) < least ? (x < 0 ? -least : least) : x;
}

__kernel void reverse_nonzero(long count, real least, MATRIX(m), MATRIX(adjoints)) {
  ITEM(i);
  if (!(fabs(m[m_at + i]) < least)) adjoints[m_at + i] += adjoints[adjoints_at + i];
}

#if SINGLE
#define LEAST_NORMAL FLT_MIN
#else
#define LEAST_NORMAL DBL_MIN
#endif

real root_mean_square(__global const real* x, long n) {
  real scale = 0;
  for (long j = 0; j < n; ++j) scale += fabs(x[j]);
  scale /= n;
  if (scale < LEAST_NORMAL) return 0;
  const real inverse = 1 / scale;
  running_sum squares = empty_sum();
  for (long j = 0; j < n; ++j) squares = sum_plus(squares, (x[j] * inverse) * (x[j] * inverse));
  return scale * sqrt(total_of(squares) / n);
}

// One item a row. The result is `width` wide, which leaves room for the log or does not.
__kernel void normalize_rows(long count, long columns, long width, real wanted, real log_of_zero, MATRIX(m),
                             MATRIX(to)) {
  ITEM(i);
  __global const real* x = m + m_at + i * columns;
  const real size = root_mean_square(x, columns);
  const real inverse = size == 0 ? 0 : 1 / size;
  for (long j = 0; j < columns; ++j) to[to_at + i * width + j] = wanted * (x[j] * inverse);
  if (width > columns) to[to_at + i * width + columns] = size == 0 ? log_of_zero : log(size);
}

__kernel void reverse_normalize(long count, long columns, long width, real wanted, MATRIX(m), MATRIX(adjoints)) {
  ITEM(i);
  __global const real* x = m + m_at + i * columns;
  __global const real* weights = adjoints + adjoints_at + i * width;
  bool is_used = false;
  for (long j = 0; j < width; ++j) is_used |= weights[j] != 0;
  const real size = root_mean_square(x, columns);
  if (size == 0 || !is_used) return;
  const real inverse = 1 / size;
  running_sum along = empty_sum();
  for (long j = 0; j < columns; ++j) along = sum_plus(along, weights[j] * (x[j] * inverse));
  const real by_log = ((width > columns ? weights[columns] : 0) - wanted * total_of(along)) / columns;
  for (long j = 0; j < columns; ++j)
    adjoints[m_at + i * columns + j] += (wanted * weights[j] + by_log * (x[j] * inverse)) * inverse;
}

void load_unit(long i, long width, __global const real* m, __global const real* w, real* x) {
  for (int k = 0; k < 5; ++k) x[k] = m[(i / width * 5 + k) * width + i % width];
  for (int k = 0; k < 3; ++k) x[5 + k] = w[k * width + i % width];
}

__kernel void lstm_cell(long count, long width, MATRIX(m), MATRIX(w), MATRIX(to)) {
  ITEM(i);
  real x[8];
  load_unit(i, width, m + m_at, w + w_at, x);
  const lstm_unit unit = lstm_forward(x);
  const long c = to_at + i / width * 2 * width + i % width;
  to[c] = unit.c;
  to[c + width] = unit.h;
}

// Leaves each row's share of the adjoints of w in `shares`, if there are any.
__kernel void reverse_lstm(long count, long width, MATRIX(m), MATRIX(w), int m_varies, __global real* shares,
                           MATRIX(adjoints)) {
  ITEM(i);
  const long c = adjoints_at + i / width * 2 * width + i % width;
  real x[8], slopes[8];
  load_unit(i, width, m + m_at, w + w_at, x);
  lstm_reverse(x, lstm_forward(x), adjoints[c], adjoints[c + width], slopes);
  const bool is_used = adjoints[c] != 0 || adjoints[c + width] != 0;
  for (int k = 0; m_varies && is_used && k < 5; ++k)
    adjoints[m_at + (i / width * 5 + k) * width + i % width] += slopes[k];
  for (int k = 0; shares && k < 3; ++k) shares[(i / width * 3 + k) * width + i % width] = is_used ? slopes[5 + k] : 0;
}

// A thin product of `size` elements, whose inner sum is cut into parts of `depth` terms that lie one after another.
// The steps are those down and across each operand.
__kernel void multiply_parts(long count, long size, long columns, long inner, long depth, MATRIX(a), long2 a_steps,
                             MATRIX(b), long2 b_steps, int adds, MATRIX(to)) {
  ITEM(i);
  const long row = i % size / columns;
  const long first = i / size * depth;
  running_sum sum = empty_sum();
  for (long k = first; k < min(first + depth, inner); ++k)
    sum = sum_plus(sum, a[a_at + row * a_steps.x + k * a_steps.y] * b[b_at + k * b_steps.x + i % columns * b_steps.y]);
  to[to_at + i] = adds ? to[to_at + i] + total_of(sum) : total_of(sum);
}
