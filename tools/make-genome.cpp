// make-genome: writes a deterministic, human-like FASTA of any length.
//
//   make-genome LENGTH [SEED] > genome.fa     LENGTH: 12345, 70M, 3G, or hg19 (= 3137161264)
//
// The output depends on LENGTH and SEED (default 1) alone: integer arithmetic only, one random
// stream per block, at most one draw per expression. Memory: one byte per base.
//
// Model: 93 contigs in hg19-like proportions; 41% GC background with few CG pairs; about 45%
// interspersed repeats (lower case) 2-20% diverged from their subfamily; microsatellites; 5%
// segmental duplications at 97-100% identity; satellite arrays (1-4 Mbp at full size, one of them
// exact); near-copy haplotype contigs; an exact X/Y shared region; about 7% N. Arrays, gaps and
// contigs shrink in proportion to LENGTH; repeat elements keep their size.
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <thread>
#include <vector>

namespace {

using u64 = std::uint64_t;
constexpr u64 kFullLength = 3137161264;
constexpr u64 kMaxLength = 5000000000;  // keeps size * length within 64 bits
constexpr u64 kBlock = 1 << 20;
constexpr char kLower = 0x20;

class Random {  // SplitMix64
 public:
  Random(u64 seed, u64 stream) : state_(seed) {
    state_ = next() + stream;
    state_ = next();
  }
  u64 next() {
    u64 z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }
  u64 below(u64 n) { return next() % n; }
  u64 between(u64 low, u64 high) { return low + below(high - low + 1); }

 private:
  u64 state_;
};

int code(char base) { return (base >> 1) & 3; }  // A 0, C 1, T 2, G 3, in either case
char letter(u64 value, char case_of) {
  return static_cast<char>("ACTG"[value & 3] | (case_of & kLower));
}

void reverse_complement(std::string& s) {
  std::reverse(s.begin(), s.end());
  for (char& c : s) c = letter(code(c) ^ 2, c);
}

// First-order Markov chain: about 41% GC, and G is rare after C.
void background(char* out, u64 n, Random& random) {
  const auto row = [](u64 a, u64 c, u64 g) {  // chances in 256; T takes the rest
    return std::string(a, 'A').append(c, 'C').append(g, 'G').append(256 - a - c - g, 'T');
  };
  static const std::string table = row(72, 50, 62) + row(90, 66, 12);  // second row: after C
  char previous = 'A';
  u64 bits = 0;
  for (u64 i = 0; i < n; ++i, bits >>= 8) {
    if (i % 8 == 0) bits = random.next();
    out[i] = previous = table[(previous == 'C' ? 256 : 0) + (bits & 255)];
  }
}

std::string lower_case_sequence(u64 n, Random& random) {
  std::string s(n, 'A');
  background(s.data(), n, random);
  for (char& c : s) c |= kLower;
  return s;
}

// A copy with `rate` edits per 10,000 bases: 14 in 16 substitutions, the rest one-base indels.
std::string mutated(const char* source, u64 n, u64 rate, Random& random) {
  std::string out;
  out.reserve(n + n / 16);
  for (u64 at = 0; at < n;) {
    u64 keep = 0;  // geometric: four 16-bit trials per draw
    const u64 threshold = rate * 65536 / 10000;
    if (rate == 0) keep = n;
    for (u64 bits = 0; keep < n - at; ++keep, bits >>= 16) {
      if (keep % 4 == 0) bits = random.next();
      if ((bits & 0xffff) < threshold) break;
    }
    keep = std::min(keep, n - at);
    out.append(source + at, keep);
    at += keep;
    if (at == n) break;
    const u64 draw = random.next();
    const char base = source[at];
    if (draw % 16 == 0) {
      out += letter(draw >> 8, base);  // insertion
      continue;
    }
    if (draw % 16 != 1) out += letter(code(base) + 1 + (draw >> 8) % 3, base);  // else deletion
    ++at;
  }
  return out;
}

std::string mutated(const std::string& s, u64 rate, Random& random) {
  return mutated(s.data(), s.size(), rate, random);
}

struct RepeatClass {
  u64 weight;  // share of all copies, in percent
  u64 families, min_length, max_length, min_rate, max_rate;
  bool truncated, poly_a;
  std::vector<std::string> subfamilies = {};
};

std::vector<RepeatClass> make_repeat_classes(Random& random) {
  std::vector<RepeatClass> classes = {
      {30, 1, 282, 282, 200, 1600, false, true},     // Alu-like
      {16, 4, 6000, 6000, 200, 2000, true, true},    // L1-like
      {17, 60, 300, 900, 400, 2000, false, false},   // LTR-like
      {12, 40, 150, 400, 1000, 2000, false, false},  // DNA transposons
      {25, 6, 150, 300, 1700, 2000, false, false},   // ancient
  };
  for (RepeatClass& c : classes) {
    for (u64 family = 0; family < c.families; ++family) {
      const u64 length = random.between(c.min_length, c.max_length);
      std::string lineage = lower_case_sequence(length, random);
      for (int age = 0; age < 8; ++age) {
        c.subfamilies.push_back(lineage);
        lineage = mutated(lineage, 100, random);
      }
    }
  }
  return classes;
}

std::string repeat_copy(const std::vector<RepeatClass>& classes, Random& random) {
  const RepeatClass* c = classes.data();
  for (u64 pick = random.below(100); pick >= c->weight; ++c) pick -= c->weight;
  const std::string& source = c->subfamilies[random.below(c->subfamilies.size())];
  u64 length = source.size();
  if (c->truncated && random.below(20) != 0) length = random.between(100, 1700);
  const u64 rate = random.between(c->min_rate, c->max_rate);
  std::string copy = mutated(source.data() + source.size() - length, length, rate, random);
  if (c->poly_a) copy.append(random.between(5, 30), 'a');
  if (random.below(2)) reverse_complement(copy);
  return copy;
}

std::string tandem(const std::string& unit, u64 n) {
  std::string s;
  while (s.size() < n) s += unit;
  s.resize(n);
  return s;
}

// Writes as much of s as fits in `room`; returns how much.
u64 place(char* out, u64 room, const std::string& s) {
  const u64 n = std::min<u64>(room, s.size());
  std::copy_n(s.data(), n, out);
  return n;
}

void fill_block(char* out, u64 n, const std::vector<RepeatClass>& classes, Random random) {
  for (u64 at = 0; at < n;) {
    const u64 unique = std::min(n - at, random.between(1, 1050));
    background(out + at, unique, random);
    at += unique;
    if (random.below(6) == 0) {
      const u64 period = random.between(1, 6);
      const std::string unit = lower_case_sequence(period, random);
      at += place(out + at, n - at, tandem(unit, random.between(12, 70)));
    }
    at += place(out + at, n - at, repeat_copy(classes, random));
  }
}

struct Contig {
  std::string name;
  u64 length = 0, offset = 0;
};
constexpr size_t kChr6 = 5, kChrX = 22, kChrY = 23, kChromosomes = 24, kFirstHaplotype = 25,
                 kHaplotypes = 9;

std::vector<Contig> make_contigs(u64 total) {
  const u64 megabases[kChromosomes] = {249, 243, 198, 191, 181, 171, 159, 146, 141, 136, 135, 134,
                                       115, 107, 103, 90,  81,  78,  59,  63,  48,  51,  155, 59};
  std::vector<Contig> contigs;
  for (size_t i = 0; i < kChromosomes; ++i) {
    const std::string name = i == kChrX ? "X" : i == kChrY ? "Y" : std::to_string(i + 1);
    contigs.push_back({"chr" + name, megabases[i] * 1000000});
  }
  contigs.push_back({"chrM", 16571});
  for (u64 i = 1; i <= kHaplotypes; ++i)
    contigs.push_back({"chr6_hap" + std::to_string(i), 3500000 + 90001 * i});
  for (u64 i = 1; contigs.size() < 93; ++i)
    contigs.push_back({"chrUn_" + std::to_string(i), 4000 + 3301 * i});
  if (total < contigs.size()) contigs.resize(total);

  u64 weights = 0, used = 0;
  for (const Contig& c : contigs) weights += c.length;
  for (Contig& c : contigs) used += c.length = 1 + c.length * (total - contigs.size()) / weights;
  contigs[0].length += total - used;
  for (size_t i = 1; i < contigs.size(); ++i)
    contigs[i].offset = contigs[i - 1].offset + contigs[i - 1].length;
  return contigs;
}

class Genome {
 public:
  Genome(u64 length, u64 seed)
      : length_(length),
        seed_(seed),
        random_(seed, 0),
        bases_(new char[length]),
        contigs_(make_contigs(length)) {
    fill_blocks();
    if (length_ < 10000) return;  // no room for large features
    add_duplications();
    add_satellites();
    add_haplotypes();
    add_gaps();
  }

  bool write(std::FILE* file) const {
    constexpr u64 kWidth = 50;
    std::string buffer;
    const auto flush = [&] {
      const bool ok = std::fwrite(buffer.data(), 1, buffer.size(), file) == buffer.size();
      buffer.clear();
      return ok;
    };
    for (const Contig& c : contigs_) {
      buffer += ">" + c.name + "\n";
      for (u64 at = 0; at < c.length; at += kWidth) {
        buffer.append(start(c) + at, std::min(kWidth, c.length - at)) += '\n';
        if (buffer.size() >= kBlock && !flush()) return false;
      }
    }
    return flush() && std::fflush(file) == 0;
  }

 private:
  char* start(const Contig& c) const { return bases_.get() + c.offset; }
  u64 scaled(u64 size_at_full_length) const { return size_at_full_length * length_ / kFullLength; }

  void fill_blocks() {
    const std::vector<RepeatClass> classes = make_repeat_classes(random_);
    std::atomic<u64> next_block{0};
    std::vector<std::jthread> workers;
    for (unsigned i = 0; i < std::max(1u, std::thread::hardware_concurrency()); ++i) {
      workers.emplace_back([&] {
        for (u64 b; (b = next_block++) * kBlock < length_;)
          fill_block(bases_.get() + b * kBlock, std::min(kBlock, length_ - b * kBlock), classes,
                     Random(seed_, b + 1));
      });
    }
  }

  // 5% of the genome is overwritten by copies; one in eight is exact, half are inverted.
  void add_duplications() {
    for (u64 done = 0; done < length_ / 20;) {
      const u64 ceiling = u64{2000} << random_.below(8);
      const u64 n = std::min(random_.between(1000, ceiling), length_ / 200);
      const u64 from = random_.below(length_ - n);
      const u64 to = random_.below(length_ - n);
      const u64 rate = random_.below(8) == 0 ? 0 : random_.between(10, 300);
      std::string copy = mutated(bases_.get() + from, n, rate, random_);
      if (random_.below(2)) reverse_complement(copy);
      done += place(bases_.get() + to, n, copy);
    }
  }

  // Each chromosome gets a higher-order array of 171-base monomers that grows by copying its own
  // recent units; chromosome Y also gets an exact array of period 5.
  void add_satellites() {
    const std::string monomer = lower_case_sequence(171, random_);
    for (size_t i = 0; i < kChromosomes; ++i) {
      std::string array;
      for (u64 k = random_.between(4, 16); k > 0; --k) array += mutated(monomer, 1500, random_);
      const u64 unit = array.size();
      const u64 n = scaled(random_.between(1000000, 4000000));
      while (array.size() < n) {
        const u64 span = std::min<u64>(array.size(), unit * random_.between(1, 20));
        const u64 rate = random_.between(0, 20);
        array += mutated(array.data() + array.size() - span, span, rate, random_);
      }
      place(start(contigs_[i]) + contigs_[i].length / 3, n, array);
    }
    const Contig& y = contigs_[kChrY];
    place(start(y) + y.length / 5, y.length / 10, tandem("ggaat", scaled(1500000)));
  }

  // Haplotype contigs are 99.7% copies of one stretch of chromosome 6; Y starts as X does.
  void add_haplotypes() {
    const char* source = start(contigs_[kChr6]) + contigs_[kChr6].length / 6;
    for (size_t i = kFirstHaplotype; i < kFirstHaplotype + kHaplotypes; ++i)
      place(start(contigs_[i]), contigs_[i].length,
            mutated(source, contigs_[i].length, 30, random_));
    std::memcpy(start(contigs_[kChrY]), start(contigs_[kChrX]), scaled(2600000));
  }

  void add_gaps() {
    for (size_t i = 0; i < kChromosomes; ++i) {
      const Contig& c = contigs_[i];
      const auto gap = [&](u64 at, u64 n) {
        std::memset(start(c) + at, 'N', std::min(n, c.length - at));
      };
      const bool acrocentric = (i >= 12 && i <= 14) || i == 20 || i == 21;
      gap(0, 1 + scaled(acrocentric ? 15000000 : 10000));
      gap(c.length - 1 - scaled(10000), c.length);
      gap(c.length / 2, scaled(i == 0 || i == 8 || i == kChrY ? 22000000 : 3000000));
      for (int k = 0; k < 12; ++k) gap(random_.below(c.length), scaled(50000));
    }
  }

  u64 length_, seed_;
  Random random_;
  std::unique_ptr<char[]> bases_;
  std::vector<Contig> contigs_;
};

u64 parse_length(const std::string& text) {  // 0 if invalid
  if (text == "hg19") return kFullLength;
  char* end = nullptr;
  const u64 n = std::strtoull(text.c_str(), &end, 10);
  const std::string suffix = end;
  const u64 unit = suffix.empty()  ? 1
                   : suffix == "k" ? 1000
                   : suffix == "M" ? 1000000
                   : suffix == "G" ? 1000000000
                                   : 0;
  return unit != 0 && n <= kMaxLength / unit ? n * unit : 0;
}

}  // namespace

int main(int argc, char** argv) {
  const u64 length = argc == 2 || argc == 3 ? parse_length(argv[1]) : 0;
  if (length == 0) {
    std::fputs(
        "usage: make-genome LENGTH [SEED] > genome.fa   (LENGTH: 1 to 5G; suffix k, M or G; or "
        "hg19)\n",
        stderr);
    return 2;
  }
  if (!Genome(length, argc == 3 ? std::strtoull(argv[2], nullptr, 10) : 1).write(stdout)) {
    std::perror("make-genome: write");
    return 1;
  }
}
