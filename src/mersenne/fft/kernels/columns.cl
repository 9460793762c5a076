// The pass along a pair of columns: back to words, round, carry, weight, and transform again.
// gpuOwL calls this the fused carry; here no flag or fence goes with the carries.
// At each height the pair holds four consecutive words, so a thread carries through those and
// hands what is left to the same thread of the next pair's group.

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

FUNCTION void load_second_twiddles(LocalFft* fft, GLOBAL const Complex* roots) {
  FOR_ITEMS(item, INNER_ITEMS) fft->memory[SECOND_TWIDDLES + item] = roots[item];
}

FUNCTION void load_columns(LocalFft* fft, GLOBAL const Complex* data, u32 stored_pair) {
  Complex v[ROUNDS(OUTER_ITEMS)][OUTER];
  FOR_ROUNDS(round, item, OUTER_ITEMS) {
    UNROLLED for (int t = 0; t < OUTER; ++t) {
      v[round][t] = load_point(data + outer_cell(stored_pair, item, t));
    }
  }
  FOR_ROUNDS(round, item, OUTER_ITEMS) {
    UNROLLED for (int t = 0; t < OUTER; ++t) {
      if (is_upper(item, t)) v[round][t] = conjugate(v[round][t]);
    }
    DFT(OUTER, v[round]);
    put_outer(fft, item, v[round]);
  }
}

FUNCTION void store_columns(LocalFft* fft, GLOBAL Complex* data, u32 stored_pair) {
  inner_to_outer(fft);
  FOR_ITEMS(item, OUTER_ITEMS) {
    Complex v[OUTER];
    get_outer(fft, item, v);
    INVERSE_DFT(OUTER, v);
    UNROLLED for (int t = 0; t < OUTER; ++t) {
      store_point(data + outer_cell(stored_pair, item, t),
                  is_upper(item, t) ? conjugate(v[t]) : v[t]);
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

FUNCTION void send_carries(GLOBAL i32* mailboxes, u32 turn, u32 item, const i32* carries) {
  GLOBAL i32* mailbox = mailboxes + turn * HEIGHT + item;
  UNROLLED for (int u = 0; u < 8; ++u) {
    // Even garbage must not leave the next group waiting.
    STORE_ATOMIC(mailbox + u * INNER_ITEMS, max(carries[u], EMPTY + 1));
  }
}

// Takes the carries of the turn before, and empties its mailbox for the next launch. Each word is
// its own flag, so no fence is needed. In the last turn they come from one height lower.
FUNCTION void receive_carries(GLOBAL i32* mailboxes, u32 turn, u32 item, i32* carries) {
  GLOBAL i32* mailbox = mailboxes + (turn - 1) * HEIGHT;
  const u32 below = turn < PAIRS ? INNER_ITEMS + item : place_of(height_of(item, 1) - 1);
  // Height 0 takes from the top.
  GLOBAL i32* first = mailbox + (below >= INNER_ITEMS ? below - INNER_ITEMS : HEIGHT - 1);
  UNROLLED for (int u = 0; u < 8; ++u) carries[u] = EMPTY;
  for (bool waiting = true; waiting;) {
    UNROLLED for (int u = 0; u < 8; ++u) {
      GLOBAL i32* word = u == 0 ? first : mailbox + below + (u - 1) * INNER_ITEMS;
      if (carries[u] == EMPTY) carries[u] = atomic_xchg(word, EMPTY);
    }
    waiting = false;
    UNROLLED for (int u = 0; u < 8; ++u) waiting |= carries[u] == EMPTY;
  }
}

FUNCTION u32 turn_of(u32 drawn) { return CHECKSUMS ? drawn & 0xffff : drawn; }

// Groups draw their turns from a counter, so the one that a group waits for is always running.
// Turn 0 only yields the carries out of pair 0, and turn PAIRS closes the ring there.
// With CHECKSUMS, the counter's high half numbers the launch, and the log follows the counter.
KERNEL(THREADS, RESIDENT_GROUPS)
carry(GLOBAL Complex* data, GLOBAL const Complex* roots, GLOBAL const double* factors,
      GLOBAL const u32* flags, GLOBAL i32* mailboxes, GLOBAL u32* next_turn, GLOBAL i32* round_off,
      i32 addend, GLOBAL const i64* checksum_factors) {
  DECLARE_LOCAL_FFT(fft);
  LOCAL u32* drawn = (LOCAL u32*)padding(fft, 0);
  if (LOCAL_ID == THREADS - 1) {
    *drawn = atomic_add(next_turn, 1u);
    if (turn_of(*drawn) == PAIRS) atomic_xchg(next_turn, CHECKSUMS ? (*drawn | 0xffff) + 1 : 0u);
  }
#if CHECKSUMS
  clear_group_sum(fft);
#endif
  load_second_twiddles(fft, roots);
  BARRIER();
  const u32 turn = turn_of(*drawn);
  Weights weights[ROUNDS(INNER_ITEMS)];
  FOR_ROUNDS(round, item, INNER_ITEMS) {
    weights[round] = weights_of(factors, flags, turn < PAIRS ? turn : 0, item);
  }
  load_columns(fft, data, turn);
  outer_to_inner(fft);
  FOR_ROUNDS(round, item, INNER_ITEMS) {
    i32 digits[8][4];
    i32 carries[8];
    CarrySum carry_sum = new_carry_sum(checksum_factors, turn < PAIRS ? turn : 0, item);
    const i32 worst =
        round_and_carry(fft, item, roots, weights[round], digits, carries, &carry_sum);
    if (turn < PAIRS) send_carries(mailboxes, turn, item, carries);
    atomic_max(round_off + item, worst);
    if (turn > 0) receive_carries(mailboxes, turn, item, carries);
    if (turn == PAIRS && item == 0) carries[0] += addend;
    absorb_carries(weights[round], digits, carries, &carry_sum);
#if CHECKSUMS
    add_to_group_sum(fft, &carry_sum);
#endif
    put_digits(fft, item, roots, weights[round], digits);
  }
  store_columns(fft, data, turn);
#if CHECKSUMS
  const u32 entry = min(1 + (*drawn >> 16), (u32)LOGGED_PASSES);
  if (turn > 0) log_group_sum(fft, (GLOBAL i32*)next_turn + 2 * PIECE_COUNT * entry);
#endif
}

// The first of the four words that this group has at one of an item's heights.
FUNCTION u32 first_word(u32 item, const int u) {
  return height_of(item, u) * 2 * WIDTH + 4 * GROUP_ID;
}

KERNEL(THREADS, 1)
from_digits(GLOBAL Complex* data, GLOBAL const Complex* roots, GLOBAL const double* factors,
            GLOBAL const u32* flags, GLOBAL const i32* all_digits) {
  DECLARE_LOCAL_FFT(fft);
  load_second_twiddles(fft, roots);
  FOR_ITEMS(item, INNER_ITEMS) {
    i32 digits[8][4];
    UNROLLED for (int u = 0; u < 8; ++u) {
      UNROLLED for (int i = 0; i < 4; ++i) digits[u][i] = all_digits[first_word(item, u) + i];
    }
    put_digits(fft, item, roots, weights_of(factors, flags, GROUP_ID, item), digits);
  }
  store_columns(fft, data, GROUP_ID > 0 ? GROUP_ID : PAIRS);
}

// What is not near a small whole number becomes EMPTY, which the host refuses.
KERNEL(THREADS, 1)
to_digits(GLOBAL const Complex* data, GLOBAL const Complex* roots, GLOBAL const double* factors,
          GLOBAL const u32* flags, GLOBAL i32* all_digits) {
  DECLARE_LOCAL_FFT(fft);
  load_second_twiddles(fft, roots);
  load_columns(fft, data, GROUP_ID > 0 ? GROUP_ID : PAIRS);
  outer_to_inner(fft);
  FOR_ITEMS(item, INNER_ITEMS) {
    const Weights weights = weights_of(factors, flags, GROUP_ID, item);
    Complex w[8], v[2][8];
    load_inner_twiddles(roots, item, w);
    UNROLLED for (int line = 0; line < 2; ++line) forward_inner(fft, item, line, w, v[line]);
    UNROLLED for (int u = 0; u < 8; ++u) {
      UNROLLED for (int i = 0; i < 4; ++i) {
        const double word = i % 2 == 0 ? v[i / 2][u].x : v[i / 2][u].y;
        const double exact = word * (WIDTH * inverse_weight(weights, u, i));
        const i32 digit = low_word(exact + ROUNDING_BIAS);
        all_digits[first_word(item, u) + i] = fabs(exact - digit) < 0.01 ? digit : EMPTY;
      }
    }
  }
}
