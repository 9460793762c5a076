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

FUNCTION u32 cell(u32 stored_pair, u32 slot, u32 side, u32 column_in_pair) {
  return stored_pair * PAIR_STRIDE + slot * 4 + side * 2 + column_in_pair;
}

// Points `step` columns apart, an even number, from `column` on. Only the first can be in pair 0.
#define LOAD_ALONG_ROW(count, v, data, slot, side, column, step)            \
  do {                                                                      \
    const u32 at = cell((column) / 2, slot, side, (column) % 2);            \
    v[0] = LOAD_ONCE(data + at + ((column) < 2 ? PAIRS * PAIR_STRIDE : 0)); \
    UNROLLED for (int t = 1; t < count; ++t) {                              \
      v[t] = LOAD_ONCE(data + at + t * ((step) / 2 * PAIR_STRIDE));         \
    }                                                                       \
  } while (0)

#define STORE_ALONG_ROW(count, v, data, slot, side, column, step) \
  do {                                                            \
    const u32 at = cell((column) / 2, slot, side, (column) % 2);  \
    if ((column) < 2) (data + at)[PAIRS * PAIR_STRIDE] = v[0];    \
    UNROLLED for (int t = 0; t < count; ++t) {                    \
      (data + at)[t * ((step) / 2 * PAIR_STRIDE)] = v[t];         \
    }                                                             \
  } while (0)
