// With CHECKSUMS, a carry pass adds up every carry times the weight, modulo a prime, of the word
// that it enters; checksums.hpp says why. Those weights factor as the transform's do. The sum is
// left unreduced, so the kernel need not know the prime.

#if CHECKSUMS

#define PIECE_COUNT 6
#define PIECE_BITS 22
#define HALF_BITS 15

typedef struct {
  GLOBAL const i64* heights;  // two limbs of a factor in each; 8 factors INNER_ITEMS apart
  GLOBAL const i64* columns;  // for each of 4 words, what multiplies the sum of either limb
  i64 by_word[4][2];
} Tally;

FUNCTION Tally new_tally(GLOBAL const i64* factors, u32 pair, u32 item) {
  const Tally tally = {factors + item, factors + HEIGHT + 8 * pair, {{0}}};
  return tally;
}

FUNCTION void tally_carry(Tally* tally, const int u, const int i, bool wrapped, i32 carry) {
  const i64 limbs = tally->heights[u * INNER_ITEMS];
  const u32 shift = wrapped ? 0 : 1;
  tally->by_word[i][0] += (i64)carry * ((i32)limbs << shift);
  tally->by_word[i][1] += (i64)carry * ((i32)(limbs >> 32) << shift);
}

// A group adds its threads' 128-bit sums in three pieces a half, which lie in padding cells.
FUNCTION LOCAL i32* group_piece(Lines* lines, u32 piece) {
  return padding(lines, 1 + piece / 2) + piece % 2;
}

FUNCTION void clear_group_tally(Lines* lines) {
  if (LOCAL_ID < PIECE_COUNT) *group_piece(lines, LOCAL_ID) = 0;
}

FUNCTION void add_to_group_tally(Lines* lines, const Tally* tally) {
  u64 low = 0;
  i64 high = 0;
  UNROLLED for (int t = 0; t < 8; ++t) {
    const i64 sum = tally->by_word[t / 2][t % 2];
    const u64 term = (u64)sum * (u64)tally->columns[t];
    low += term;
    high += mul_hi(sum, tally->columns[t]) + (low < term ? 1 : 0);
  }
  UNROLLED for (int piece = 0; piece < PIECE_COUNT; ++piece) {
    const u32 shift = piece % 3 * PIECE_BITS;
    const i32 bits = piece < 3 ? (i32)(low >> shift) : (i32)(high >> shift);
    atomic_add(group_piece(lines, piece), piece % 3 < 2 ? bits & ((1 << PIECE_BITS) - 1) : bits);
  }
}

// In halves, so that the pieces of 65536 groups cannot overflow.
FUNCTION void log_group_tally(Lines* lines, GLOBAL i32* entry) {
  if (LOCAL_ID >= 2 * PIECE_COUNT) return;
  const i32 piece = *group_piece(lines, LOCAL_ID / 2);
  atomic_add(entry + LOCAL_ID,
             LOCAL_ID % 2 == 0 ? piece & ((1 << HALF_BITS) - 1) : piece >> HALF_BITS);
}

#else

typedef i32 Tally;
FUNCTION Tally new_tally(GLOBAL const i64* factors, u32 pair, u32 item) { return 0; }
FUNCTION void tally_carry(Tally* tally, const int u, const int i, bool wrapped, i32 carry) {}

#endif
