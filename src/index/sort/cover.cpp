#include "index/sort/cover.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

namespace surewarp::index {
namespace {

/// Colbourn and Ling's construction, which covers every period up to 24 r^2 + 36 r + 13.
std::vector<u32> residues_for(u32 period) {
  u32 r = 0;
  while (24 * r * r + 36 * r + 13 < period) ++r;
  std::set<u32> residues{0};
  u32 sum = 0;
  for (const auto& [step, times] : {std::pair{1U, r},
                                    {r + 1, 1},
                                    {2 * r + 1, r},
                                    {4 * r + 3, 2 * r + 1},
                                    {2 * r + 2, r + 1},
                                    {1, r}}) {
    for (u32 i = 0; i < times; ++i) residues.insert((sum += step) % period);
  }
  return {residues.begin(), residues.end()};
}

u32 count_below(const std::vector<u32>& residues, u64 limit) {
  return std::ranges::lower_bound(residues, limit) - residues.begin();
}

}  // namespace

std::vector<u32> cover_tables(u32 period) {
  const std::vector<u32> residues = residues_for(period);
  std::vector<u32> tables(period);
  std::vector<u32> word_masks(period / kWordBases);
  for (u32 from = 0; from < residues.size(); ++from) {
    const u32 residue = residues[from];
    for (u32 to = 0; to < residues.size(); ++to) {
      tables[(residues[to] - residue) % period] = (residue << 16) | (to << 8) | from;
    }
    word_masks[residue / kWordBases] |= 1U << (residue % kWordBases);
  }
  for (u32 residue = 0; residue < period; ++residue)
    tables.push_back(count_below(residues, residue));
  tables.insert(tables.end(), residues.begin(), residues.end());
  tables.insert(tables.end(), word_masks.begin(), word_masks.end());
  return tables;
}

Cover make_cover(u32 period, const u32* tables) {
  return {period, static_cast<u32>(std::countr_zero(period)),
          static_cast<u32>(residues_for(period).size()), tables};
}

u64 count_cover_samples(u32 period, u64 length) {
  const std::vector<u32> residues = residues_for(period);
  return length / period * residues.size() + count_below(residues, length % period);
}

}  // namespace surewarp::index
