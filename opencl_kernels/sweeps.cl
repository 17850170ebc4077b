// One launch of a SweepProgram's steps, forward or in reverse. A work-item takes the same STRIP vectors of elements
// through every step, so that what one step leaves is still in the cache for the next. RUN_STEP, which is written
// after this file, has a loop for each of the program's formulas.
//
// A last vector may be read past its elements, for which the buffers have room, but is not written past them.

// As in SweepProgram.
enum { RUN, SHARED, LISTED, CONSTANT_RUN, SHARED_CONSTANT };
#define IN_PLACE UINT_MAX
typedef struct {
  uint kind, first, shares;
} step_operand;
typedef struct {
  uint formula, count, result;
  step_operand operands[3];
} sweep_step;

#if LANES == 1
#define LOAD(from) (*(from))
#define STORE(x, to) (*(to) = (x))
#else
#define LOAD(from) JOIN(vload, LANES)(0, from)
#define STORE(x, to) JOIN(vstore, LANES)(x, 0, to)
#endif

#define GATHER_1(from, list) from[*list]
#define GATHER_2(from, list) GATHER_1(from, list), GATHER_1(from, (list + 1))
#define GATHER_4(from, list) GATHER_2(from, list), GATHER_2(from, (list + 2))
#define GATHER_8(from, list) GATHER_4(from, list), GATHER_4(from, (list + 4))
#define GATHER_NOW(lanes, from, list) GATHER_##lanes(from, list)
#define GATHER(lanes, from, list) GATHER_NOW(lanes, from, list)

// `left` is how many elements the step has from this vector on.
void store_lanes(real x, __global scalar* to, uint left) {
  if (left >= LANES) {
    STORE(x, to);
    return;
  }
  scalar lanes[LANES];
  STORE(x, lanes);
  for (uint lane = 0; lane < left; ++lane) to[lane] = lanes[lane];
}

real operand_at(step_operand operand, uint i, __global const scalar* values, __global const scalar* constants,
                __global const uint* lists) {
  __global const scalar* first = (operand.kind >= CONSTANT_RUN ? constants : values) + operand.first;
  if (operand.kind == RUN || operand.kind == CONSTANT_RUN) return LOAD(first + i);
  if (operand.kind != LISTED) return (real)(*first);
  return (real)(GATHER(LANES, values, (lists + operand.first + i)));
}

// Leaves zeros for the next sweep.
real take_adjoints(__global scalar* adjoints, uint left) {
  const real taken = LOAD(adjoints);
  store_lanes((real)(0.0), adjoints, left);
  return taken;
}

void pass_on(step_operand operand, real share, uint i, uint left, __global scalar* adjoints) {
  const bool adds = operand.shares == IN_PLACE;
  __global scalar* to = adjoints + (adds ? operand.first : operand.shares) + i;
  store_lanes(adds ? LOAD(to) + share : share, to, left);
}

#define RUN_STEP                                                                                        \
  void run_step(const sweep_step* step, uint first, __global scalar* values, __global scalar* adjoints, \
                __global const scalar* constants, __global const uint* lists)
#define EACH_VECTOR for (uint i = first; i < min(step->count, first + STRIP * LANES); i += LANES)
#define OPERAND(k) operand_at(step->operands[k], i, values, constants, lists)
#define SET_RESULT(m, x) store_lanes(x, values + step->result + m * step->count + i, step->count - i)
#define TAKE_WEIGHT(m) take_adjoints(adjoints + step->result + m * step->count + i, step->count - i)
#define PASS_ON(k, share) pass_on(step->operands[k], share, i, step->count - i, adjoints)

RUN_STEP;

__kernel void sweep(__global const sweep_step* steps, int first_step, int step_count, __global scalar* values,
                    __global scalar* adjoints, __global const scalar* constants, __global const uint* lists) {
  for (int k = 0; k < step_count; ++k) {
    const sweep_step step = steps[first_step + (IS_REVERSE ? step_count - 1 - k : k)];
    run_step(&step, get_global_id(0) * STRIP * LANES, values, adjoints, constants, lists);
  }
}
