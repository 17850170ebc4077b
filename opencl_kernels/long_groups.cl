// Finds the members that a median, minimum or maximum picks in groups that are too long for one work-item, which would
// leave a GPU idle and could trip a display's watchdog. It follows row_operations.cl.
//
// This is a radix selection. Members are ordered by three words: whether they are numbers, their values' bits, and
// their places in the group. Each round counts the next digit of the members that agree with the sought one so far,
// and so finds its digit. Counts are integers, so the order in which atomics add them does not matter.

#define DIGIT_BITS 4
#define DIGITS (1 << DIGIT_BITS)
#define WORDS 3

// There are two for each column of each long group: for the lower and the upper of the middle members.
typedef struct {
  ulong words[WORDS];  // The digits that are known.
  uint rank;           // Among the members that have those.
  uint counts[DIGITS];
  uint padding;
} search;

// Rises with x, and is the same for both zeros.
ulong ordered_bits(real x) {
#if SINGLE
  const uint bits = as_uint(x == 0 ? 0 : x);
  return bits >> 31 ? ~bits : bits | 1U << 31;
#else
  const ulong bits = as_ulong(x == 0 ? 0 : x);
  return bits >> 63 ? ~bits : bits | 1UL << 63;
#endif
}

// `groups` has the number of each long group among all.
__kernel void start_searches(long count, long columns, int kind, LIST(groups), LIST(starts),
                             __global search* searches) {
  ITEM(i);
  const uint g = groups[i / 2 / columns];
  const search fresh = {{0}, kind == MEDIAN ? (starts[g + 1] - starts[g] - 1 + i % 2) / 2 : 0, {0}, 0};
  searches[i] = fresh;
}

// One item for each column of each piece. A piece is three numbers: its long group, its first member and its end.
__kernel void count_digits(long count, long columns, int kind, int word, int shift, MATRIX(m), LIST(picks),
                           LIST(groups), LIST(starts), LIST(pieces), __global search* searches) {
  ITEM(i);
  __global const uint* piece = pieces + i / columns * 3;
  const long j = i % columns;
  const uint first_of_group = starts[groups[piece[0]]];
  for (int side = 0; side < 2; ++side) {
    __global search* sought = searches + (piece[0] * columns + j) * 2 + side;
    const ulong known[WORDS] = {sought->words[0], sought->words[1], sought->words[2]};
    uint counts[DIGITS] = {0};
    for (uint k = piece[1]; k < piece[2]; ++k) {
      const real x = m[m_at + member(picks, k) * columns + j];
      const ulong words[WORDS] = {!isnan(x), isnan(x) ? 0 : ordered_bits(kind == MAX ? -x : x), k - first_of_group};
      bool agrees = (words[word] ^ known[word]) >> shift < DIGITS;
      for (int earlier = 0; earlier < word; ++earlier) agrees &= words[earlier] == known[earlier];
      counts[words[word] >> shift & (DIGITS - 1)] += agrees;
    }
    for (int digit = 0; digit < DIGITS; ++digit) {
      if (counts[digit] > 0) atomic_add(&sought->counts[digit], counts[digit]);
    }
  }
}

__kernel void choose_digits(long count, int word, int shift, __global search* searches) {
  ITEM(i);
  __global search* sought = searches + i;
  uint rank = word == 0 && sought->counts[0] > 0 ? 0 : sought->rank;  // The first NaN is picked before all else.
  int digit = 0;
  while (digit < DIGITS - 1 && rank >= sought->counts[digit]) rank -= sought->counts[digit++];
  sought->rank = rank;
  sought->words[word] |= (ulong)digit << shift;
  for (int each = 0; each < DIGITS; ++each) sought->counts[each] = 0;
}

long2 found_places(__global const search* pair, LIST(picks), uint first, long columns) {
  return (long2)(member(picks, first + pair[0].words[2]), member(picks, first + pair[1].words[2])) * columns;
}

__kernel void long_medians(long count, long columns, MATRIX(m), LIST(picks), LIST(groups), LIST(starts),
                           __global const search* searches, MATRIX(to)) {
  ITEM(i);
  const uint g = groups[i / columns];
  const long2 at = found_places(searches + 2 * i, picks, starts[g], columns);
  to[to_at + g * columns + i % columns] = mean_at(m + m_at + i % columns, at);
}

__kernel void reverse_long_picked(long count, long columns, long m_at, LIST(picks), LIST(groups), LIST(starts),
                                  __global const search* searches, MATRIX(adjoints)) {
  ITEM(i);
  const uint g = groups[i / columns];
  const long2 at = found_places(searches + 2 * i, picks, starts[g], columns);
  pass_to_picked(adjoints + m_at + i % columns, at, adjoints[adjoints_at + g * columns + i % columns]);
}
