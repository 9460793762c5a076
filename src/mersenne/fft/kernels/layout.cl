// Where a residue's points lie in device memory.
//
// Words 2j and 2j + 1 make complex point j, and point j is at height j / WIDTH of column
// j % WIDTH. A stored residue is weighted, and each column is already transformed. Slot s, from 0
// to HEIGHT / 2, holds frequency -s as side 0 and the conjugate of frequency s as side 1: squaring
// needs the two together, and conjugated they share all their twiddles.
//
// Both sides of a slot for two neighbouring columns make a tile of 64 bytes, so that passes in
// either direction move whole tiles. The tiles of such a pair of columns lie together.
//
// The carry pass meets pair 0 twice, first and last. It lives after the last pair, and passes
// along the rows leave a copy at the front.

#define PAIRS (WIDTH / 2)
#define SLOTS (HEIGHT / 2 + 1)

// A residue larger than the second-level cache would push all of itself out on each pass. So a
// fixed quarter of its addresses stays, and the rest is the first to go: 84 to 78 us an iteration
// at 5M words on an H100, and no loss at 3M or 7.5M.
#if __CUDA_ARCH__ >= 800
FUNCTION u64 cache_policy() {
  u64 policy;
  asm("createpolicy.fractional.L2::evict_normal.L2::evict_first.b64 %0, 0.25;" : "=l"(policy));
  return policy;
}

FUNCTION Complex load_point(const Complex* from) {
  Complex v;
  asm volatile("ld.global.cg.L2::cache_hint.v2.f64 {%0, %1}, [%2], %3;"
               : "=d"(v.x), "=d"(v.y)
               : "l"(from), "l"(cache_policy()));
  return v;
}

FUNCTION void store_point(Complex* to, Complex v) {
  asm volatile("st.global.cg.L2::cache_hint.v2.f64 [%2], {%0, %1}, %3;" ::"d"(v.x), "d"(v.y),
               "l"(to), "l"(cache_policy()));
}
#else
FUNCTION Complex load_point(GLOBAL const Complex* from) { return LOAD_ONCE(from); }
FUNCTION void store_point(GLOBAL Complex* to, Complex v) { *to = v; }
#endif

FUNCTION u32 cell(u32 stored_pair, u32 slot, u32 side, u32 column_in_pair) {
  return stored_pair * PAIR_STRIDE + slot * 4 + side * 2 + column_in_pair;
}

// Points `step` columns apart, an even number, from `column` on. Only the first can be in pair 0.
#define LOAD_ALONG_ROW(count, v, data, slot, side, column, step)             \
  do {                                                                       \
    const u32 at = cell((column) / 2, slot, side, (column) % 2);             \
    v[0] = load_point(data + at + ((column) < 2 ? PAIRS * PAIR_STRIDE : 0)); \
    UNROLLED for (int t = 1; t < count; ++t) {                               \
      v[t] = load_point(data + at + t * ((step) / 2 * PAIR_STRIDE));         \
    }                                                                        \
  } while (0)

#define STORE_ALONG_ROW(count, v, data, slot, side, column, step)    \
  do {                                                               \
    const u32 at = cell((column) / 2, slot, side, (column) % 2);     \
    if ((column) < 2) (data + at)[PAIRS * PAIR_STRIDE] = v[0];       \
    UNROLLED for (int t = 0; t < count; ++t) {                       \
      store_point(data + at + t * ((step) / 2 * PAIR_STRIDE), v[t]); \
    }                                                                \
  } while (0)
