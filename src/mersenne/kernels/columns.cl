// The pass along a pair of columns: back to words, round, carry, weight, and transform again.
// At each height the pair holds four consecutive words, so a thread carries through those and
// hands what is left to the same thread of the next pair's group.

// Adding this rounds a double to a whole number, whose low bits then lie in the low word.
#define ROUNDER 6755399441055744.0
// A mailbox word that holds no carry.
#define EMPTY (-2147483647 - 1)

// Point t of an outer item lies on side 1, conjugated, if it is in the column's upper half.
FUNCTION bool is_upper(u32 item, const int t) {
  return 2 * t + 1 == OUTER ? item / 2 >= 4 * SECOND : 2 * t >= OUTER;
}

FUNCTION u32 outer_cell(u32 stored_pair, u32 item, const int t) {
  const u32 index = item / 2 + t * 8 * SECOND;
  return is_upper(item, t) ? cell(stored_pair, HEIGHT - index, 1, item % 2)
                           : cell(stored_pair, index, 0, item % 2);
}

FUNCTION void load_second_twiddles(LOCAL Complex* points, GLOBAL const Complex* RESTRICT roots) {
  FOR_ITEMS(item, INNER_ITEMS) points[SECOND_TWIDDLES + item] = roots[item];
}

FUNCTION void load_columns(LOCAL Complex* points, GLOBAL const Complex* data, u32 stored_pair) {
  FOR_ITEMS(item, OUTER_ITEMS) {
    Complex v[OUTER];
    UNROLLED for (int t = 0; t < OUTER; ++t) {
      v[t] = LOAD_ONCE(data + outer_cell(stored_pair, item, t));
      if (is_upper(item, t)) v[t] = conjugate(v[t]);
    }
    DFT(OUTER, v);
    put_outer(points, item, v);
  }
  outer_to_inner(points);
}

FUNCTION void store_columns(LOCAL Complex* points, GLOBAL Complex* data, u32 stored_pair) {
  inner_to_outer(points);
  FOR_ITEMS(item, OUTER_ITEMS) {
    Complex v[OUTER];
    get_outer(points, item, v);
    INVERSE_DFT(OUTER, v);
    UNROLLED for (int t = 0; t < OUTER; ++t) {
      data[outer_cell(stored_pair, item, t)] = is_upper(item, t) ? conjugate(v[t]) : v[t];
    }
    // The first and the last slot are their own mirrors, and fill both sides.
    if (item / 2 == 0) data[cell(stored_pair, 0, 1, item % 2)] = conjugate(v[0]);
    if (item / 2 == OUTER % 2 * 4 * SECOND) {
      data[cell(stored_pair, HEIGHT / 2, 0, item % 2)] = v[OUTER / 2];
    }
  }
}

FUNCTION u32 height_of(u32 item, const int u) {
  return item / SECOND + OUTER * (item % SECOND) + u * INNER_ITEMS;
}

// Tables and mailboxes are in the order of the threads, not of the heights.
FUNCTION u32 place_of(u32 height) {
  return height / INNER_ITEMS * INNER_ITEMS + height % OUTER * SECOND + height / OUTER % SECOND;
}

FUNCTION Part height_part(GLOBAL const double2* RESTRICT height_weights, u32 item, const int u) {
  const i32 sum = height_phase(height_of(item, 0)) + height_phase(u * INNER_ITEMS);
  const Part part = {height_weights[u * INNER_ITEMS + item], sum >= WORDS ? sum - (i32)WORDS : sum};
  return part;
}

FUNCTION void load_column_parts(GLOBAL const double2* RESTRICT column_weights, u32 pair,
                                Part* columns) {
  UNROLLED for (int i = 0; i < 4; ++i) columns[i] = column_part(column_weights, 4 * pair + i);
}

// `words` is the four words, at each of an item's eight heights.
FUNCTION void get_words(LOCAL const Complex* points, u32 item, const Complex* w,
                        double words[8][4]) {
  UNROLLED for (int line = 0; line < 2; ++line) {
    Complex v[8];
    forward_inner(points, item, line, w, v);
    UNROLLED for (int u = 0; u < 8; ++u) {
      words[u][2 * line] = v[u].x;
      words[u][2 * line + 1] = v[u].y;
    }
  }
}

FUNCTION void put_words(LOCAL Complex* points, u32 item, const Complex* w, double words[8][4]) {
  UNROLLED for (int line = 0; line < 2; ++line) {
    Complex v[8];
    UNROLLED for (int u = 0; u < 8; ++u) {
      v[u] = complex_of(words[u][2 * line], words[u][2 * line + 1]);
    }
    inverse_inner(points, item, line, w, v);
  }
}

// Leaves a balanced digit in `word`, and returns the carry plus ROUNDER.
FUNCTION double split_word(double* word, bool big) {
  const i32 bits = big ? SMALL_BITS + 1 : SMALL_BITS;
  const double carry = fma(*word, times_power_of_2(1.0, -bits), ROUNDER);
  *word = fma(carry - ROUNDER, times_power_of_2(-1.0, bits), *word);
  return carry;
}

// Unweights, rounds and carries through four words. `worst` is the high word of the greatest
// rounding error so far.
FUNCTION i32 round_and_carry(double* words, Part height, const Part* columns, i32* worst) {
  double carry = ROUNDER;
  UNROLLED for (int i = 0; i < 4; ++i) {
    const double unweight = inverse_weight(height, columns[i]);
    const double rounded = fma(words[i], unweight, ROUNDER) - ROUNDER;
    *worst = max(*worst, high_word(fma(words[i], unweight, -rounded)) & 0x7FFFFFFF);
    words[i] = i > 0 ? rounded + (carry - ROUNDER) : rounded;
    carry = split_word(words + i, is_big(height, columns[i]));
  }
  return max(low_word(carry), EMPTY + 1);  // even garbage must not leave the next group waiting
}

// The second word takes what little the first cannot hold, so no chain of carries forms.
FUNCTION void absorb_carry(double* words, Part height, const Part* columns, i32 carry) {
  words[0] += carry;
  words[1] += split_word(words, is_big(height, columns[0])) - ROUNDER;
}

FUNCTION void apply_weights(double* words, Part height, const Part* columns) {
  UNROLLED for (int i = 0; i < 4; ++i) words[i] *= weight(height, columns[i]);
}

// Takes the carries of the turn before, and empties its mailbox for the next launch. Each word is
// its own flag, so no fence is needed. In the last turn they come from one height lower.
FUNCTION void receive_carries(GLOBAL i32* mailboxes, u32 turn, u32 item, i32* carries) {
  GLOBAL i32* mailbox = mailboxes + (turn - 1) * HEIGHT;
  UNROLLED for (int u = 0; u < 8; ++u) carries[u] = EMPTY;
  for (bool waiting = true; waiting;) {
    if (turn < PAIRS) {
      UNROLLED for (int u = 0; u < 8; ++u) {
        if (carries[u] == EMPTY) carries[u] = atomic_xchg(mailbox + item + u * INNER_ITEMS, EMPTY);
      }
    } else {
      UNROLLED for (int u = 0; u < 8; ++u) {
        const u32 below = place_of((height_of(item, u) + HEIGHT - 1) % HEIGHT);
        if (carries[u] == EMPTY) carries[u] = atomic_xchg(mailbox + below, EMPTY);
      }
    }
    waiting = false;
    UNROLLED for (int u = 0; u < 8; ++u) waiting |= carries[u] == EMPTY;
  }
}

// Groups draw their turns from a counter, so the one that a group waits for is always running.
// Turn 0 only yields the carries out of pair 0, and turn PAIRS closes the ring there.
KERNEL(THREADS, RESIDENT_GROUPS)
carry(GLOBAL Complex* data, GLOBAL const Complex* RESTRICT roots,
      GLOBAL const double2* RESTRICT height_weights, GLOBAL const double2* RESTRICT column_weights,
      GLOBAL i32* mailboxes, GLOBAL u32* next_turn, GLOBAL i32* round_off, i32 addend) {
  LOCAL_ARRAY(Complex, points, LOCAL_POINTS);
  LOCAL u32* drawn = (LOCAL u32*)(points + RUN - 1);  // a padding cell
  if (LOCAL_ID == 0) {
    *drawn = atomic_add(next_turn, 1u);
    if (*drawn == PAIRS) atomic_xchg(next_turn, 0u);
  }
  load_second_twiddles(points, roots);
  BARRIER();
  const u32 turn = *drawn;
  load_columns(points, data, turn);

  FOR_ITEMS(item, INNER_ITEMS) {
    Part columns[4];
    Complex w[8];
    double words[8][4];
    i32 carries[8] = {0};
    i32 worst = 0;
    load_column_parts(column_weights, turn < PAIRS ? turn : 0, columns);
    load_inner_twiddles(roots, item, w);
    get_words(points, item, w, words);
    UNROLLED for (int u = 0; u < 8; ++u) {
      const i32 out =
          round_and_carry(words[u], height_part(height_weights, item, u), columns, &worst);
      if (turn < PAIRS) atomic_xchg(mailboxes + turn * HEIGHT + item + u * INNER_ITEMS, out);
    }
    atomic_max(round_off + item, worst);
    if (turn > 0) receive_carries(mailboxes, turn, item, carries);
    if (turn == PAIRS && item == 0) carries[0] += addend;
    UNROLLED for (int u = 0; u < 8; ++u) {
      const Part height = height_part(height_weights, item, u);
      absorb_carry(words[u], height, columns, carries[u]);
      apply_weights(words[u], height, columns);
    }
    load_inner_twiddles(roots, item, w);
    put_words(points, item, w, words);
  }
  store_columns(points, data, turn);
}

KERNEL(THREADS, 1)
from_digits(GLOBAL Complex* data, GLOBAL const Complex* RESTRICT roots,
            GLOBAL const double2* RESTRICT height_weights,
            GLOBAL const double2* RESTRICT column_weights, GLOBAL const i32* digits) {
  LOCAL_ARRAY(Complex, points, LOCAL_POINTS);
  load_second_twiddles(points, roots);
  FOR_ITEMS(item, INNER_ITEMS) {
    Part columns[4];
    Complex w[8];
    double words[8][4];
    load_column_parts(column_weights, GROUP_ID, columns);
    UNROLLED for (int u = 0; u < 8; ++u) {
      GLOBAL const i32* own = digits + height_of(item, u) * 2 * WIDTH + 4 * GROUP_ID;
      UNROLLED for (int i = 0; i < 4; ++i) words[u][i] = own[i];
      apply_weights(words[u], height_part(height_weights, item, u), columns);
    }
    load_inner_twiddles(roots, item, w);
    put_words(points, item, w, words);
  }
  store_columns(points, data, GROUP_ID > 0 ? GROUP_ID : PAIRS);
}

// What is not near a small whole number becomes EMPTY, which the host refuses.
KERNEL(THREADS, 1)
to_digits(GLOBAL const Complex* data, GLOBAL const Complex* RESTRICT roots,
          GLOBAL const double2* RESTRICT height_weights,
          GLOBAL const double2* RESTRICT column_weights, GLOBAL i32* digits) {
  LOCAL_ARRAY(Complex, points, LOCAL_POINTS);
  load_second_twiddles(points, roots);
  load_columns(points, data, GROUP_ID > 0 ? GROUP_ID : PAIRS);
  FOR_ITEMS(item, INNER_ITEMS) {
    Part columns[4];
    Complex w[8];
    double words[8][4];
    load_column_parts(column_weights, GROUP_ID, columns);
    load_inner_twiddles(roots, item, w);
    get_words(points, item, w, words);
    UNROLLED for (int u = 0; u < 8; ++u) {
      const Part height = height_part(height_weights, item, u);
      GLOBAL i32* own = digits + height_of(item, u) * 2 * WIDTH + 4 * GROUP_ID;
      UNROLLED for (int i = 0; i < 4; ++i) {
        const double exact = words[u][i] * (WIDTH * inverse_weight(height, columns[i]));
        const i32 digit = low_word(exact + ROUNDER);
        own[i] = fabs(exact - digit) < 0.01 ? digit : EMPTY;
      }
    }
  }
}
