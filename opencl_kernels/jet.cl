// Forward automatic differentiation. A jet is a value with its partial derivatives, up to JET_ORDER (0 to 3), in
// JET_VARIABLES variables (0 to 3). For example, with x = jet_variable(3, 0), jet_mul(x, x) holds 9, 6, 2 and 0.
//
// c[0] is the value. The first partials follow, then the second for i <= j, then the third for i <= j <= k.
#define JET_FIRSTS (JET_ORDER >= 1 ? JET_VARIABLES : 0)
#define JET_SECONDS (JET_ORDER >= 2 ? JET_VARIABLES * (JET_VARIABLES + 1) / 2 : 0)
#define JET_THIRDS (JET_ORDER >= 3 ? JET_VARIABLES * (JET_VARIABLES + 1) * (JET_VARIABLES + 2) / 6 : 0)
#define JET_SIZE (1 + JET_FIRSTS + JET_SECONDS + JET_THIRDS)
#define JET_D1(i) (1 + (i))
#define JET_D2(i, j) (1 + JET_FIRSTS + (j) * ((j) + 1) / 2 + (i))
#define JET_D3(i, j, k) (JET_D2(i, j) + JET_SECONDS + (k) * ((k) + 1) * ((k) + 2) / 6)
#define JET_EACH(m) JET_UNROLL for (int m = 0; m < JET_SIZE; ++m)
#define JET_EACH_FIRST(i) JET_UNROLL for (int i = 0; i < JET_FIRSTS; ++i)
#define JET_EACH_SECOND(i, j) \
  JET_UNROLL for (int j = 0; j < (JET_ORDER >= 2 ? JET_VARIABLES : 0); ++j) JET_UNROLL for (int i = 0; i <= j; ++i)
#define JET_EACH_THIRD(i, j, k)                                                                                     \
  JET_UNROLL for (int k = 0; k < (JET_ORDER >= 3 ? JET_VARIABLES : 0); ++k) JET_UNROLL for (int j = 0; j <= k; ++j) \
      JET_UNROLL for (int i = 0; i <= j; ++i)

// `varies` is 0 when every partial is zero. The compiler knows it, and drops the derivatives of terms in data alone.
typedef struct {
  real c[JET_SIZE];
  int varies;
} jet;

real jet_value(jet a) { return a.c[0]; }

jet jet_constant(real value) {
  jet r;
  JET_EACH(m) r.c[m] = 0.0;
  r.c[0] = value;
  r.varies = 0;
  return r;
}

// Variable number `index`; a constant if there is no such variable.
jet jet_variable(real value, int index) {
  jet r = jet_constant(value);
  JET_EACH_FIRST(i) r.c[JET_D1(i)] = i == index ? 1.0 : 0.0;
  r.varies = index >= 0 && index < JET_FIRSTS;
  return r;
}

jet jet_shift(jet a, real by) {
  a.c[0] = a.c[0] + by;
  return a;
}

jet jet_scale(jet a, real by) {
  if (!a.varies) return jet_constant(a.c[0] * by);
  JET_EACH(m) a.c[m] = a.c[m] * by;
  return a;
}

jet jet_neg(jet a) { return jet_scale(a, -1.0); }

jet jet_add(jet a, jet b) {
  if (!a.varies) return jet_shift(b, a.c[0]);
  if (!b.varies) return jet_shift(a, b.c[0]);
  JET_EACH(m) a.c[m] = a.c[m] + b.c[m];
  return a;
}

jet jet_sub(jet a, jet b) { return jet_add(a, jet_neg(b)); }

jet jet_mul(jet a, jet b) {
  if (!a.varies) return jet_scale(b, a.c[0]);
  if (!b.varies) return jet_scale(a, b.c[0]);
  jet r = a;
  JET_EACH(m) r.c[m] = a.c[m] * b.c[0] + a.c[0] * b.c[m];
  r.c[0] = a.c[0] * b.c[0];
  JET_EACH_SECOND(i, j) { r.c[JET_D2(i, j)] += a.c[JET_D1(i)] * b.c[JET_D1(j)] + a.c[JET_D1(j)] * b.c[JET_D1(i)]; }
  JET_EACH_THIRD(i, j, k) {
    r.c[JET_D3(i, j, k)] += a.c[JET_D2(i, j)] * b.c[JET_D1(k)] + a.c[JET_D1(k)] * b.c[JET_D2(i, j)] +
                            a.c[JET_D2(i, k)] * b.c[JET_D1(j)] + a.c[JET_D1(j)] * b.c[JET_D2(i, k)] +
                            a.c[JET_D2(j, k)] * b.c[JET_D1(i)] + a.c[JET_D1(i)] * b.c[JET_D2(j, k)];
  }
  return r;
}

// f(x), given the value of f and its first three derivatives at x's value: the chain rule.
jet jet_compose(jet x, real f, real f1, real f2, real f3) {
  if (!x.varies) return jet_constant(f);
  jet r = jet_scale(x, f1);
  r.c[0] = f;
  JET_EACH_SECOND(i, j) r.c[JET_D2(i, j)] += f2 * x.c[JET_D1(i)] * x.c[JET_D1(j)];
  JET_EACH_THIRD(i, j, k) {
    r.c[JET_D3(i, j, k)] += f3 * x.c[JET_D1(i)] * x.c[JET_D1(j)] * x.c[JET_D1(k)] +
                            f2 * (x.c[JET_D2(i, j)] * x.c[JET_D1(k)] + x.c[JET_D2(i, k)] * x.c[JET_D1(j)] +
                                  x.c[JET_D2(j, k)] * x.c[JET_D1(i)]);
  }
  return r;
}

// f(x, y), given f's value and partials in this order: f, x, y, xx, xy, yy, xxx, xxy, xyy, yyy.
jet jet_compose2(jet x, jet y, const real f[10]) {
  const jet dy = jet_shift(y, -y.c[0]);
  const jet in_y_cubed = jet_scale(dy, f[9] / 6.0);
  const jet in_y_squared = jet_add(jet_scale(jet_compose(x, f[5], f[8], 0.0, 0.0), 0.5), in_y_cubed);
  const jet in_y = jet_add(jet_compose(x, f[2], f[4], f[7], 0.0), jet_mul(dy, in_y_squared));
  return jet_add(jet_compose(x, f[0], f[1], f[3], f[6]), jet_mul(dy, in_y));
}

jet jet_choose(condition test, jet yes, jet no) {
  JET_EACH(m) yes.c[m] = choose(test, yes.c[m], no.c[m]);
  yes.varies |= no.varies;
  return yes;
}

// `f` where the arguments are valid, and NaN elsewhere. The host then looks for the argument at fault.
jet jet_require(condition valid, jet f) {
  f.c[0] = choose(valid, f.c[0], NAN);
  return f;
}

jet jet_square(jet x) { return jet_compose(x, x.c[0] * x.c[0], 2.0 * x.c[0], 2.0, 0.0); }

// Solves r b = a one order at a time, which overflows only where the result does.
jet jet_div(jet a, jet b) {
  const real inverse = 1.0 / b.c[0];
  jet r = jet_scale(a, inverse);
  if (!b.varies) return r;
  r.varies = 1;
  JET_EACH_FIRST(i) r.c[JET_D1(i)] -= r.c[0] * b.c[JET_D1(i)] * inverse;
  JET_EACH_SECOND(i, j) {
    r.c[JET_D2(i, j)] -=
        (r.c[0] * b.c[JET_D2(i, j)] + r.c[JET_D1(i)] * b.c[JET_D1(j)] + r.c[JET_D1(j)] * b.c[JET_D1(i)]) * inverse;
  }
  JET_EACH_THIRD(i, j, k) {
    r.c[JET_D3(i, j, k)] -=
        (r.c[0] * b.c[JET_D3(i, j, k)] + r.c[JET_D2(i, j)] * b.c[JET_D1(k)] + r.c[JET_D1(k)] * b.c[JET_D2(i, j)] +
         r.c[JET_D2(i, k)] * b.c[JET_D1(j)] + r.c[JET_D1(j)] * b.c[JET_D2(i, k)] + r.c[JET_D2(j, k)] * b.c[JET_D1(i)] +
         r.c[JET_D1(i)] * b.c[JET_D2(j, k)]) *
        inverse;
  }
  return r;
}

jet jet_exp(jet x) {
  const real e = exp(x.c[0]);
  return jet_compose(x, e, e, e, e);
}

// A logarithm whose value is `value` and whose argument has x's partials and the reciprocal `inverse`.
jet jet_logarithm(jet x, real value, real inverse) { return jet_compose(jet_scale(x, inverse), value, 1.0, -1.0, 2.0); }

jet jet_log(jet x) { return jet_logarithm(x, log(x.c[0]), 1.0 / x.c[0]); }

jet jet_log1p(jet x) { return jet_logarithm(x, log1p(x.c[0]), 1.0 / (1.0 + x.c[0])); }

jet jet_sqrt(jet x) {
  const real root = sqrt(x.c[0]);
  return jet_compose(jet_scale(x, 1.0 / x.c[0]), root, 0.5 * root, -0.25 * root, 0.375 * root);
}
