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
} CarrySum;

FUNCTION CarrySum new_carry_sum(GLOBAL const i64* factors, u32 pair, u32 item) {
  const CarrySum carry_sum = {factors + item, factors + HEIGHT + 8 * pair, {{0}}};
  return carry_sum;
}

FUNCTION void add_weighted_carry(CarrySum* carry_sum, const int u, const int i, bool wrapped,
                                 i32 carry) {
  const i64 limbs = carry_sum->heights[u * INNER_ITEMS];
  const u32 shift = wrapped ? 0 : 1;
  carry_sum->by_word[i][0] += (i64)carry * ((i32)limbs << shift);
  carry_sum->by_word[i][1] += (i64)carry * ((i32)(limbs >> 32) << shift);
}

// A group adds its threads' 128-bit sums in three pieces a half, which lie in padding cells.
FUNCTION LOCAL i32* group_piece(LocalFft* fft, u32 piece) {
  return padding(fft, 1 + piece / 2) + piece % 2;
}

FUNCTION void clear_group_sum(LocalFft* fft) {
  if (LOCAL_ID < PIECE_COUNT) *group_piece(fft, LOCAL_ID) = 0;
}

FUNCTION void add_to_group_sum(LocalFft* fft, const CarrySum* carry_sum) {
  u64 low = 0;
  i64 high = 0;
  UNROLLED for (int t = 0; t < 8; ++t) {
    const i64 sum = carry_sum->by_word[t / 2][t % 2];
    const u64 term = (u64)sum * (u64)carry_sum->columns[t];
    low += term;
    high += mul_hi(sum, carry_sum->columns[t]) + (low < term ? 1 : 0);
  }
  UNROLLED for (int piece = 0; piece < PIECE_COUNT; ++piece) {
    const u32 shift = piece % 3 * PIECE_BITS;
    const i32 bits = piece < 3 ? (i32)(low >> shift) : (i32)(high >> shift);
    atomic_add(group_piece(fft, piece), piece % 3 < 2 ? bits & ((1 << PIECE_BITS) - 1) : bits);
  }
}

// In halves, so that the pieces of 65536 groups cannot overflow.
FUNCTION void log_group_sum(LocalFft* fft, GLOBAL i32* entry) {
  if (LOCAL_ID >= 2 * PIECE_COUNT) return;
  const i32 piece = *group_piece(fft, LOCAL_ID / 2);
  atomic_add(entry + LOCAL_ID,
             LOCAL_ID % 2 == 0 ? piece & ((1 << HALF_BITS) - 1) : piece >> HALF_BITS);
}

#else

typedef i32 CarrySum;
FUNCTION CarrySum new_carry_sum(GLOBAL const i64* factors, u32 pair, u32 item) { return 0; }
FUNCTION void add_weighted_carry(CarrySum* carry_sum, const int u, const int i, bool wrapped,
                                 i32 carry) {}

#endif
