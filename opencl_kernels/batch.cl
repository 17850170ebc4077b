// Evaluates CALL(a, b, c) for `count` groups of LANES rows. Each argument starts at its offset in `in` and moves on by
// its step, 0 or 1, for each group. Coefficient m of the results fills out[m * count] to out[(m + 1) * count - 1].
// Argument FIRST_VARIABLE is the jets' variable 0; those before it are data.
__kernel void batch(__global const real* in, int4 offset, int4 step, int count, __global real* out) {
  const int i = get_global_id(0);
  if (i >= count) return;
  const jet f = CALL(jet_variable(in[offset.x + i * step.x], 0 - FIRST_VARIABLE),
                     jet_variable(in[offset.y + i * step.y], 1 - FIRST_VARIABLE),
                     jet_variable(in[offset.z + i * step.z], 2 - FIRST_VARIABLE));
  JET_EACH(m) out[m * count + i] = f.c[m];
}
