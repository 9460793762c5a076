// A group transforms two lines of OUTER * SECOND * 8 points in place in local memory, in three
// stages. The outer stage faces device memory. The inner one leaves a thread with the same eight
// outputs of both lines, to work on and send back up through the inverse stages.
//
// Output u1 + OUTER * (u2 + SECOND * u3) is point u3 of inner item u1 * SECOND + u2.

#define OUTER_ITEMS (16 * SECOND)
#define SECOND_ITEMS (16 * OUTER)
#define INNER_ITEMS (OUTER * SECOND)

// An inner item's 16 points and one of padding, which keeps every stage free of bank conflicts.
#define RUN 17
#define SECOND_TWIDDLES (RUN * INNER_ITEMS)
#define TWISTS (SECOND_TWIDDLES + INNER_ITEMS)
#define TWIST_COUNT (OUTER + SECOND + 8)
#define LOCAL_POINTS (TWISTS + TWIST_COUNT)

#define FOR_ITEMS(item, count) \
  for (u32 item = LOCAL_ID; item < (count); item += (count) <= THREADS ? (count) : THREADS)

// The same loop, unrolled, for when all its loads should be in flight before the first is used.
#define ROUNDS(count) (((count) + THREADS - 1) / THREADS)
#define FOR_ROUNDS(round, item, count)                                 \
  UNROLLED for (u32 round = 0, item = LOCAL_ID; round < ROUNDS(count); \
                ++round, item += THREADS) if ((round + 1) * THREADS <= (count) || item < (count))

#if SECOND == 16  // the same 16 threads then share points in the second stage and in the inner one
#define INNER_BARRIER WARP_BARRIER
#else
#define INNER_BARRIER BARRIER
#endif

// Outer item i has line i % 2, and its points i / 2 + 8 * SECOND * t.
FUNCTION void put_outer(LOCAL Complex* points, u32 item, const Complex* v) {
  UNROLLED for (int t = 0; t < OUTER; ++t) points[item + item / 16 + t * RUN * SECOND] = v[t];
}

FUNCTION void get_outer(LOCAL const Complex* points, u32 item, Complex* v) {
  UNROLLED for (int t = 0; t < OUTER; ++t) v[t] = points[item + item / 16 + t * RUN * SECOND];
}

FUNCTION void second_stage(LOCAL Complex* points, const bool forward) {
  FOR_ITEMS(item, SECOND_ITEMS) {
    LOCAL Complex* own = points + item / 16 * RUN * SECOND + item % 16;
    LOCAL const Complex* twiddles = points + SECOND_TWIDDLES + item / 16 * SECOND;
    Complex v[SECOND];
    UNROLLED for (int t = 0; t < SECOND; ++t) v[t] = own[t * RUN];
    if (forward) {
      FORWARD_STAGE(SECOND, v, twiddles);
    } else {
      INVERSE_STAGE(SECOND, v, twiddles);
    }
    UNROLLED for (int t = 0; t < SECOND; ++t) own[t * RUN] = v[t];
  }
}

FUNCTION void outer_to_inner(LOCAL Complex* points) {
  BARRIER();
  second_stage(points, true);
  INNER_BARRIER();
}

FUNCTION void inner_to_outer(LOCAL Complex* points) {
  INNER_BARRIER();
  second_stage(points, false);
  BARRIER();
}

// The table `roots` has the second stage's twiddles, then those of each inner point after the
// first, INNER_ITEMS apiece.
FUNCTION void load_inner_twiddles(GLOBAL const Complex* roots, u32 item, Complex* w) {
  UNROLLED for (int t = 1; t < 8; ++t) w[t] = roots[t * INNER_ITEMS + item];
}

FUNCTION void forward_inner(LOCAL const Complex* points, u32 item, u32 line, const Complex* w,
                            Complex* v) {
  UNROLLED for (int t = 0; t < 8; ++t) v[t] = points[item * RUN + 2 * t + line];
  FORWARD_STAGE(8, v, w);
}

FUNCTION void inverse_inner(LOCAL Complex* points, u32 item, u32 line, const Complex* w,
                            Complex* v) {
  INVERSE_STAGE(8, v, w);
  UNROLLED for (int t = 0; t < 8; ++t) points[item * RUN + 2 * t + line] = v[t];
}
