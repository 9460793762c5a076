// The irrational-base weights. Word j has the phase e = -EXPONENT * j mod WORDS and the weight
// 2^(e / WORDS), and it has one bit more than the others if e < EXPONENT mod WORDS.
// Phases add and weights multiply, so both come from a part for the height and one for the column.

#define WORDS (2u * WIDTH * HEIGHT)
#define SMALL_BITS ((i32)(EXPONENT / WORDS))
#define BIG_WORDS ((i32)(EXPONENT % WORDS))

// What depends on one coordinate: x is the weight and y its inverse.
typedef struct {
  double2 factors;
  i32 phase;
} Part;

FUNCTION i32 height_phase(u32 height) {
  return 2 * WIDTH * (height * (u32)(HEIGHT - EXPONENT % HEIGHT) % HEIGHT);
}

// For word `word` of a line of words at height 0. The phase is less WORDS, so that the sign of a
// sum of two tells whether it wrapped.
FUNCTION Part column_part(GLOBAL const double2* RESTRICT column_weights, u32 word) {
  const Part part = {column_weights[word], (i32)((u64)word * (WORDS - BIG_WORDS) % WORDS - WORDS)};
  return part;
}

FUNCTION double times_power_of_2(double x, i32 power) {
  return from_words(high_word(x) + power * (1 << 20), low_word(x));
}

FUNCTION bool wraps(Part height, Part column) { return height.phase + column.phase >= 0; }

FUNCTION double weight(Part height, Part column) {
  return height.factors.x * times_power_of_2(column.factors.x, wraps(height, column) ? -1 : 0);
}

// It also divides by the number of points, which the unscaled transforms multiply by.
FUNCTION double inverse_weight(Part height, Part column) {
  return height.factors.y * times_power_of_2(column.factors.y, wraps(height, column) ? 1 : 0);
}

FUNCTION bool is_big(Part height, Part column) {
  const i32 sum = height.phase + column.phase;
  return (wraps(height, column) ? sum : sum + (i32)WORDS) < BIG_WORDS;
}
