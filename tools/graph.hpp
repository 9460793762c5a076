#pragma once

// The graphs of make-graph, which describes them.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>

namespace make_graph {

using u32 = std::uint32_t;
using u64 = std::uint64_t;

// Word number `counter` of the SplitMix64 stream that starts at `key`.
constexpr u64 draw(u64 key, u64 counter) {
  u64 z = key + (counter + 1) * 0x9E3779B97F4A7C15ull;
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9ull;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EBull;
  return z ^ (z >> 31);
}

// A graph is a list of slots; a slot holds one arc or none and is computed on its own, which a
// benchmark does on the card.
class Graph {
 public:
  u64 vertices = 0;
  u64 slots = 0;

  Graph(const std::string& kind, u64 a, u64 b, u64 seed)
      : a_(a), b_(b), arc_key_(draw(seed, 0)), shuffle_key_(draw(seed, 1)) {
    if (kind == "kron" || kind == "uniform") {
      require(a >= 1 && a <= 31 && b <= 1024, "need SCALE in 1..31 and FACTOR in 0..1024");
      kind_ = kind == "kron" ? Kind::kron : Kind::uniform;
      vertices = u64{1} << a;
      slots = vertices * b;
    } else if (kind == "grid") {
      require(a >= 1 && a <= 65535 && b <= 100, "need SIDE in 1..65535 and PERCENT in 0..100");
      kind_ = Kind::grid;
      vertices = a * a;
      slots = 2 * vertices;
    } else if (kind == "road") {
      require(a >= 1 && a <= 65535 && b <= 1, "need SIDE in 1..65535 and SHUFFLE 0 or 1");
      kind_ = Kind::road;
      vertices = a * a;
      slots = 4 * vertices;
    } else if (kind == "tiny") {
      require(a >= 1 && a <= UINT32_MAX && b >= 1 && b <= 1024,
              "need COUNT in 1..2^32-1 and MAXSIZE in 1..1024");
      kind_ = Kind::tiny;
      vertices = slots = a / b * triangle(b) + triangle(a % b);
    } else if (kind == "path") {
      require(a >= 1 && b <= 1, "need N >= 1 and SHUFFLE 0 or 1");
      kind_ = Kind::path;
      vertices = a;
      slots = a - 1;
    } else {
      require(false, "KIND is one of kron, uniform, grid, road, tiny, path");
    }
    require(vertices <= UINT32_MAX, "more than 2^32 - 1 vertices");
    bits_ = std::max(2, static_cast<int>(std::bit_width(vertices - 1)));
  }

  constexpr bool filled(u64 slot) const {
    if (kind_ == Kind::grid) {
      const u64 cell = slot / 2;
      const u64 coordinate = slot % 2 ? cell / a_ : cell % a_;
      return coordinate + 1 < a_ && draw(arc_key_, slot) % 100 < b_;
    }
    if (kind_ == Kind::road) {  // each street has a slot for each direction
      const u64 street = slot / 2;
      const u64 coordinate = street % 2 ? street / 2 / a_ : street / 2 % a_;
      const u64 chance = draw(arc_key_, street) % 200;
      return coordinate + 1 < a_ && (chance < 110 || (chance < 160 && chance % 2 == slot % 2));
    }
    if (kind_ == Kind::tiny) {  // empty at the last vertex of each path
      u64 rest = slot % triangle(b_) + 1;
      u64 size = 1;
      while (rest > size) rest -= size++;
      return rest != size;
    }
    return true;
  }

  bool all_filled() const {
    return kind_ != Kind::grid && kind_ != Kind::road && kind_ != Kind::tiny;
  }

  // The arc in a filled slot.
  constexpr std::pair<u32, u32> arc(u64 slot) const {
    u64 u = slot, v = slot + 1;
    if (kind_ == Kind::uniform) {
      const u64 word = draw(arc_key_, slot);
      return {(word >> 32) & (vertices - 1), word & (vertices - 1)};
    }
    if (kind_ == Kind::path && b_ == 0) return {u, v};
    if (kind_ == Kind::grid) {
      u = slot / 2;
      v = u + (slot % 2 ? a_ : 1);
    }
    if (kind_ == Kind::road) {
      u = slot / 4;
      v = u + (slot / 2 % 2 ? a_ : 1);
      if (slot % 2) std::swap(u, v);
      if (b_ == 0) return {u, v};
    }
    if (kind_ == Kind::kron) {
      constexpr u32 kUpToA = 37356, kUpToB = 49807, kUpToC = 62259;  // 0.57, 0.76, 0.95 of 2^16
      u64 word = u = v = 0;
      for (u64 level = 0; level < a_; ++level, word >>= 16) {
        if (level % 4 == 0) word = draw(arc_key_, slot * 8 + level / 4);
        const u32 r = word & 0xFFFF;
        u = 2 * u + (r >= kUpToB);
        v = 2 * v + ((r >= kUpToA) ^ (r >= kUpToB) ^ (r >= kUpToC));
      }
    }
    return {shuffle(u), shuffle(v)};
  }

 private:
  enum class Kind { kron, uniform, grid, road, tiny, path };

  static void require(bool ok, const char* message) {
    if (!ok) throw std::invalid_argument(message);
  }
  static constexpr u64 triangle(u64 k) { return k * (k + 1) / 2; }

  // A bijection on bits_-bit words, repeated until the value is a vertex again.
  constexpr u32 shuffle(u64 x) const {
    const u64 mask = (u64{1} << bits_) - 1;
    do {
      for (int round = 0; round < 3; ++round) {
        x = (x * 0x9E3779B1u + (shuffle_key_ >> (16 * round))) & mask;
        x ^= x >> (bits_ / 2);
      }
    } while (x >= vertices);
    return static_cast<u32>(x);
  }

  Kind kind_ = Kind::kron;
  u64 a_, b_, arc_key_, shuffle_key_;
  int bits_ = 0;
};

}  // namespace make_graph
