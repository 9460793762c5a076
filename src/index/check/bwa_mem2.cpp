// Checks bwa-mem2's index. Numbers have 64 bits, and a mask has the first of its rows on top.
//
//   .0123         the text, one base a byte
//   .bwt.2bit.64  rows | C[0] to C[4] | blocks of 4 counts and 4 masks of 64 rows |
//                 each sample's high byte | each sample's low 32 bits | primary row

#include "index/check/lf_walk.hpp"

namespace surewarp::index::check {
namespace {

constexpr u64 kCAt = 8;
constexpr u64 kBlocksAt = kCAt + 5 * 8;
constexpr u64 kCountsBytes = 32;
constexpr u64 kBlockBytes = kCountsBytes + 4 * 8;

class Mem2Rows {
 public:
  static constexpr u64 kInterval = 8;

  Mem2Rows(const Job& job, const IndexPaths& paths, u64 length)
      : rows_(length + 1),
        high_at_(block_at(rows_) + kBlockBytes),
        low_at_(high_at_ + length / kInterval + 1),
        primary_at_(low_at_ + 4 * (length / kInterval + 1)),
        file_(job, paths, ".bwt.2bit.64", primary_at_ + 8, kBlocksAt) {
    require(file_.number(0) == rows_ && primary() < rows_ && sample(0) == length && c_of(0) == 0,
            "the header of .bwt.2bit.64 does not fit .ann");
    parallel_ranges(job.threads(), rows_ + 1, 8 * kMiB, [&](u64 begin, u64 end) {
      for (u64 first = begin; first < end; first += 64) check_block(first);
    });
    for (u64 base = 0; base < 4; ++base) {
      require(file_.number(kBlocksAt + 8 * base) == 0 &&
                  c_of(base + 1) == c_of(base) + occ(base, rows_),
              kBadCount);
    }
  }

  [[nodiscard]] u64 primary() const { return file_.number(primary_at_); }
  [[nodiscard]] u64 c_of(u64 base) const { return file_.number(kCAt + 8 * base); }

  [[nodiscard]] u64 base_in(u64 row) const {
    const auto holds = [&](u64 base) { return (mask(base, row) >> (63 - row % 64)) & 1; };
    return holds(1) + 2 * holds(2) + 3 * holds(3);
  }

  [[nodiscard]] u64 occ(u64 base, u64 row) const {
    return file_.number(block_at(row) + 8 * base) +
           std::popcount(mask(base, row) >> (63 - row % 64));
  }

  [[nodiscard]] u64 sample(u64 index) const {
    return (file_.byte(high_at_ + index) << 32) |
           static_cast<u32>(file_.number(low_at_ + 4 * index));
  }

  void fetch_row(u64 row) const { fetch_line(file_.at(block_at(row))); }
  void fetch_sample(u64 index) const {
    fetch_line(file_.at(high_at_ + index));
    fetch_line(file_.at(low_at_ + 4 * index));
  }

 private:
  static u64 block_at(u64 row) { return kBlocksAt + row / 64 * kBlockBytes; }

  [[nodiscard]] u64 mask(u64 base, u64 row) const {
    return file_.number(block_at(row) + kCountsBytes + 8 * base);
  }

  /// Each row but the primary one must be in one mask, and the counts must add up.
  void check_block(u64 first) const {
    const bool is_last = rows_ - first < 64;
    u64 unclaimed = is_last ? ~(~u64{0} >> (rows_ - first)) : ~u64{0};
    if (primary() - first < 64) unclaimed ^= u64{1} << (63 - primary() % 64);
    for (u64 base = 0; base < 4; ++base) {
      require((mask(base, first) & ~unclaimed) == 0, ".bwt.2bit.64 has a base too many in a row");
      unclaimed &= ~mask(base, first);
      require(is_last || occ(base, first + 63) == file_.number(block_at(first + 64) + 8 * base),
              kBadCount);
    }
    require(unclaimed == 0, ".bwt.2bit.64 has a row without a base");
  }

  u64 rows_;
  u64 high_at_;
  u64 low_at_;
  u64 primary_at_;
  Loaded file_;
};

void check_0123(const Job& job, const Bases& bases, const IndexPaths& paths) {
  const Loaded codes(job, paths, ".0123", bases.length());
  parallel_ranges(job.threads(), bases.length(), kMiB, [&](u64 begin, u64 end) {
    job.poll();
    for (u64 i = begin; i < end; ++i)
      require(codes.byte(i) == bases.at(i), ".0123 differs from .pac");
  });
}

}  // namespace

void check_bwa_mem2(const Job& job, const IndexPaths& paths) {
  const Bases bases(job, paths, ".pac", check_ann_and_amb(paths), Bases::Strands::both);
  check_0123(job, bases, paths);
  check_rows(job, bases, Mem2Rows(job, paths, bases.length()));
}

}  // namespace surewarp::index::check
