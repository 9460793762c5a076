// The pass along rows: transform both sides of a slot, square or multiply, and transform back.
// gpuOwL calls this the tail square. A slot pairs frequencies k and -k, which a real-input FFT
// packed into half as many complex points needs together.
//
// The twiddles between the two dimensions are folded into the stages' own. A group's `twists`
// hold what that takes: the outer stage's twiddles, then the factors for the second and the inner
// stage's. Those are near 1 and are stored less 1, which keeps the products accurate.

#define LENGTH (8 * INNER_ITEMS)

FUNCTION Complex twist(Complex root, Complex factor_less_1) {
  return add(root, times(root, factor_less_1));
}

// The product's spectrum at frequency k in `a`, and its conjugate at -k in `b`, given the factors'.
// Each point packs two real words, hence the term in w = -(1 + exp(-2 pi i k / points)) / 4.
FUNCTION void multiply_pair(Complex* a, Complex* b, Complex other_a, Complex other_b, Complex w) {
  const Complex term = times(w, times(subtract(*a, *b), subtract(other_a, other_b)));
  *a = times_add(*a, other_a, term);
  *b = times_add(*b, other_b, term);
}

FUNCTION Complex square_add(Complex a, Complex c) {
  return complex_of(fma(a.x, a.x, fma(-a.y, a.y, c.x)), fma(a.x + a.x, a.y, c.y));
}

FUNCTION void square_pair(Complex* a, Complex* b, Complex w) {
  const Complex d = subtract(*a, *b);
  const Complex term = times(w, complex_of(fma(d.x, d.x, -d.y * d.y), (d.x + d.x) * d.y));
  *a = square_add(*a, term);
  *b = square_add(*b, term);
}

// That w for inner output u, where `root` is exp(-2 pi i k / points) for output 0.
FUNCTION Complex pair_factor(Complex root, const int u) {
  if (u % 2 == 1) root = add(root, times_minus_i(root));
  if (u % 4 >= 2) root = times_minus_i(root);
  const double factor = (u % 2 == 1 ? COS_PI_4 : 1.0) * (u >= 4 ? 0.25 : -0.25);
  return complex_of(fma(factor, root.x, -0.25), factor * root.y);
}

enum Operation { SQUARE, SQUARE_AND_KEEP_SPECTRUM, MULTIPLY_BY_SPECTRUM };

FUNCTION void pointwise(LocalFft* fft, u32 item, GLOBAL Complex* spectrum,
                        GLOBAL const Complex* roots, const enum Operation operation) {
  Complex w[8], a[8], b[8];
  load_inner_twiddles(roots, item, w);
  UNROLLED for (int t = 1; t < 8; ++t) w[t] = twist(w[t], fft->memory[TWISTS + OUTER + SECOND + t]);
  forward_inner(fft, item, 0, w, a);
  forward_inner(fft, item, 1, w, b);
  UNROLLED for (int u = 0; u < 8; ++u) {
    GLOBAL Complex* kept = spectrum + (GROUP_ID * 16 + 2 * u) * INNER_ITEMS + item;
    if (operation == SQUARE_AND_KEEP_SPECTRUM) {
      kept[0] = a[u];
      kept[INNER_ITEMS] = b[u];
    }
    if (operation == MULTIPLY_BY_SPECTRUM) {
      multiply_pair(a + u, b + u, LOAD_ONCE(kept), LOAD_ONCE(kept + INNER_ITEMS),
                    pair_factor(w[1], u));
    } else {
      square_pair(a + u, b + u, pair_factor(w[1], u));
    }
  }
  inverse_inner(fft, item, 0, w, a);
  inverse_inner(fft, item, 1, w, b);
}

FUNCTION void row_pass(LocalFft* fft, GLOBAL Complex* data, GLOBAL Complex* spectrum,
                       GLOBAL const Complex* roots, GLOBAL const Complex* twists,
                       const enum Operation operation) {
  const u32 slot = WIDTH > LENGTH ? GROUP_ID % SLOTS : GROUP_ID;
  const u32 first_column = WIDTH > LENGTH ? GROUP_ID / SLOTS * LENGTH : 0;
  twists += GROUP_ID * TWIST_COUNT;
  Complex loaded[ROUNDS(OUTER_ITEMS)][OUTER];
  FOR_ROUNDS(round, item, OUTER_ITEMS) {
    LOAD_ALONG_ROW(OUTER, loaded[round], data, slot, item % 2, first_column + item / 2, 8 * SECOND);
  }
  FOR_ITEMS(item, INNER_ITEMS) {
    fft->memory[SECOND_TWIDDLES + item] = twist(roots[item], twists[OUTER + item % SECOND]);
  }
  FOR_ITEMS(item, TWIST_COUNT) fft->memory[TWISTS + item] = twists[item];
  FOR_ROUNDS(round, item, OUTER_ITEMS) {
    FORWARD_STAGE(OUTER, loaded[round], twists);
    put_outer(fft, item, loaded[round]);
  }
  outer_to_inner(fft);
  FOR_ITEMS(item, INNER_ITEMS) pointwise(fft, item, spectrum, roots, operation);
  inner_to_outer(fft);
  FOR_ITEMS(item, OUTER_ITEMS) {
    Complex v[OUTER];
    get_outer(fft, item, v);
    INVERSE_STAGE(OUTER, v, fft->memory + TWISTS);
    STORE_ALONG_ROW(OUTER, v, data, slot, item % 2, first_column + item / 2, 8 * SECOND);
  }
}

#define DEFINE_ROW_KERNEL(name, operation)                                          \
  KERNEL(THREADS, RESIDENT_GROUPS)                                                  \
  name(GLOBAL Complex* data, GLOBAL Complex* spectrum, GLOBAL const Complex* roots, \
       GLOBAL const Complex* twists) {                                              \
    DECLARE_LOCAL_FFT(fft);                                                         \
    row_pass(fft, data, spectrum, roots, twists, operation);                        \
  }
DEFINE_ROW_KERNEL(square, SQUARE)
DEFINE_ROW_KERNEL(square_and_keep_spectrum, SQUARE_AND_KEEP_SPECTRUM)
DEFINE_ROW_KERNEL(multiply_by_spectrum, MULTIPLY_BY_SPECTRUM)

// A stored residue is linear in its digits.
KERNEL(THREADS, 1)
difference(GLOBAL Complex* to, GLOBAL const Complex* a, GLOBAL const Complex* b) {
  FOR_ITEMS(item, 4 * SLOTS) {
    const u32 at = (GROUP_ID + 1) * PAIR_STRIDE + item;
    to[at] = subtract(a[at], b[at]);
  }
}
