// Running sums. In single precision one carries its rounding errors along (Knuth's two-sum), as a second part.
#define SUM_PARTS (SINGLE ? 2 : 1)

typedef struct {
  real total, error;
} running_sum;

running_sum empty_sum(void) {
  const running_sum sum = {(real)(0.0), (real)(0.0)};
  return sum;
}

running_sum careful_plus(running_sum sum, real term) {
  const real next = sum.total + term;
  const real taken = next - sum.total;
  sum.error += (sum.total - (next - taken)) + (term - taken);
  sum.total = next;
  return sum;
}

running_sum sum_plus(running_sum sum, real term) {
  if (SINGLE) return careful_plus(sum, term);
  sum.total += term;
  return sum;
}

// Writes a work-item's share of sum number k. The shares of one sum lie side by side, for column_sums to add up.
void store_share(__global real* shares, int k, running_sum sum) {
  const size_t items = get_global_size(0);
  __global real* mine = shares + k * items * SUM_PARTS + get_global_id(0);
  mine[0] = sum.total;
  if (SINGLE) mine[items] = sum.error;
}
