#include <algorithm>

#include "components/weak/gpu_numbering.cuh"
#include "components/weak/gpu_rows.cuh"
#include "components/weak/gpu_symmetric.hpp"
#include "device/cuda/kept_memory.hpp"
#include "device/cuda/runtime.hpp"

namespace surewarp::components {
namespace {

using cuda::kFullWarp;
using cuda::kItemBlockSize;
using cuda::kWarpSize;

/// Joins wait for memory, so they get as many threads as a multiprocessor can hold.
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
constexpr u32 kResidentBlocks = 8;
#else
constexpr u32 kResidentBlocks = 4;
#endif

constexpr u32 kNoGiant = UINT32_MAX;
constexpr u32 kGiantSamples = 256;

/// The most entries that a warp takes from a group of rows. Longer groups are cut into pieces.
constexpr u32 kPieceEntries = 1024;

struct Piece {
  u32 group;
  u32 stretch;  ///< of `kPieceEntries` entries, counted from the graph's first
};

/// What the kernels report, all zero at first.
struct Findings {
  u32 fault;
  u32 components;
  u32 unfinished;
  u32 pieces;
  u32 unfinished_sample;  ///< of no concern: its edges remain in open rows
};

struct Scratch {
  RootWord* root_words;
  Piece* pieces;
  u64 piece_capacity;
  u32* giant;  ///< one of its vertices, or `kNoGiant`
  Findings* findings;
  u32* block_counts;
};

/// It checks every row's offsets. No branch parts the loads, so that they overlap: a row without
/// entries reads the graph's first, which has to exist.
template <class Rows>
__global__ void __launch_bounds__(kItemBlockSize) start_kernel(Rows rows, u32* giant) {
  using Index = typename Rows::Index;
  const WarpTile tile(rows.vertices);
  typename Rows::Span spans[kLaneVertices];
  UNROLLED for (u32 i = 0; i < kLaneVertices; ++i) {
    const u32 row = tile.has(i) ? tile.vertex(i) : 0;
    spans[i] = {rows.offsets[row], rows.offsets[row + 1]};
  }
  bool is_bad = false;
  Index ends[kLaneVertices][2];
  UNROLLED for (u32 i = 0; i < kLaneVertices; ++i) {
    const auto [begin, end] = spans[i];
    is_bad |= (begin > end) | (end > rows.entries);
    const bool has_entries = (begin < end) & (end <= rows.entries);
    ends[i][0] = rows.columns[has_entries ? begin : 0];
    ends[i][1] = rows.columns[has_entries ? begin + (end - begin > 1 ? 1 : 0) : 0];
  }
  UNROLLED for (u32 i = 0; i < kLaneVertices; ++i) {
    const Index vertex = tile.vertex(i);
    const bool has_entries = spans[i].begin < spans[i].end;
    is_bad |= has_entries & (std::max(ends[i][0], ends[i][1]) >= rows.vertices);
    const Index lowest = std::min(vertex, std::min(ends[i][0], ends[i][1]));
    if (tile.has(i)) rows.parents[vertex] = static_cast<u32>(has_entries ? lowest : vertex);
  }
  if (tile.vertex(0) == 0) {
    *giant = kNoGiant;
    is_bad |= rows.offsets[0] != 0 || rows.offsets[rows.vertices] != rows.entries;
  }
  if (is_bad) raise_flag(rows.fault);
}

/// Where vertices are numbered along a mesh, parents lie just below their children, on chains that
/// are best flattened before anything is joined.
__device__ bool lies_on_chains(const WarpTile& tile, const u32 (&parents)[kLaneVertices]) {
  const bool is_near = tile.vertex(0) - parents[0] - 1 < tile.vertex(0) / 16;
  return count_ones(__ballot_sync(kFullWarp, is_near)) >= 12;
}

/// Joins the last entries of each root, and of a sixteenth of the other vertices. In a sorted row
/// they are the least likely to be in its tree already.
template <class Rows>
__global__ void __launch_bounds__(kItemBlockSize, kResidentBlocks) sample_kernel(Rows rows) {
  const WarpTile tile(rows.vertices);
  u32 parents[kLaneVertices];
  tile.load(rows.parents, parents);
  u32 roots = 0;
  UNROLLED for (u32 i = 0; i < kLaneVertices; ++i) {
    roots |= u32{tile.has(i) && parents[i] == tile.vertex(i)} << i;
  }
  const bool gives_share = tile.vertex(0) / (kWarpSize * kLaneVertices) % 4 == 0;
  const u32 sampled = rows.with_entries(tile, roots | u32{gives_share && tile.has(0)});
  const bool on_chains = lies_on_chains(tile, parents);
  if (on_chains) tile.climb(rows.parents, parents);
  // The smaller the trees are, or the fewer they touch, the more joins it takes to make a giant.
  const u32 root_entries = on_chains ? 4 : rows.entries / 12 < rows.vertices ? 2 : 1;
  // Off chains the trees are low, and stores near their few roots would have to queue.
  WarpJoins<Rows> joins(rows, /*splits=*/on_chains);
  for (u32 i = 0; i < kLaneVertices; ++i) {
    const bool is_sampled = (sampled >> i & 1) != 0;
    if (__ballot_sync(kFullWarp, is_sampled) == 0) continue;
    auto span = is_sampled ? rows.row(tile.vertex(i)) : typename Rows::Span{};
    const u32 most = (roots >> i & 1) != 0 ? root_entries : 1;
    if (span.end - span.begin > most) span.begin = span.end - most;
    joins.add_spans(tile.vertex(i), tile.vertex(i), span, /*joins_all=*/true);
  }
  joins.finish();
}

/// Takes for the giant a root above a quarter of the samples. A wrong choice costs only time.
template <class Rows>
__global__ void __launch_bounds__(kGiantSamples) giant_kernel(Rows rows, u32* giant) {
  constexpr int kMaxDepth = 256;
  __shared__ u32 roots[kGiantSamples];
  u32 root = rows.neighbour(scramble(threadIdx.x) % rows.entries, 0);
  for (int depth = 0; depth < kMaxDepth && rows.parents[root] != root; ++depth)
    root = rows.parents[root];
  roots[threadIdx.x] = root;
  __syncthreads();
  u32 equals = 0;
  for (const u32 other : roots) equals += other == root ? 1 : 0;
  if (equals >= kGiantSamples / 4) store_relaxed(giant, root);
}

/// Lists the stretches from the first of the lanes' spans to the last.
template <class Span>
__device__ void cut_into_pieces(const Scratch& scratch, u32 vertex, Span span) {
  const u32 lanes = __ballot_sync(kFullWarp, span.begin < span.end);
  const u64 first = __shfl_sync(kFullWarp, span.begin, trailing_zeros(lanes)) / kPieceEntries;
  const u64 end =
      divide_up(__shfl_sync(kFullWarp, span.end, 63 - leading_zeros(lanes)), kPieceEntries);
  const auto count = static_cast<u32>(end > first ? end - first : 0);
  const u64 place =
      __shfl_sync(kFullWarp, own_lane() == 0 ? fetch_add(&scratch.findings->pieces, count) : 0, 0);
  // Only bad offsets can fill the list.
  for (u64 i = own_lane(); i < count && place + i < scratch.piece_capacity; i += kWarpSize)
    scratch.pieces[place + i] = {vertex / kWarpSize, static_cast<u32>(first + i)};
}

template <class Rows>
__global__ void __launch_bounds__(kItemBlockSize, kResidentBlocks)
    join_rows_kernel(Rows rows, Scratch scratch) {
  const WarpTile tile(rows.vertices);
  const u32 member = *scratch.giant;
  const bool has_giant = member != kNoGiant;
  u32 parents[kLaneVertices];
  u32 roots[kLaneVertices];
  tile.load(rows.parents, parents);
  UNROLLED for (u32 i = 0; i < kLaneVertices; ++i) roots[i] = parents[i];
  const bool has_many_joins = rows.entries / 3 >= rows.vertices;
  if (has_giant || has_many_joins || lies_on_chains(tile, parents)) tile.climb(rows.parents, roots);
  const u32 giant_root = has_giant ? find_root(rows.parents, member) : kNoGiant;
  u32 open = 0;
  UNROLLED for (u32 i = 0; i < kLaneVertices; ++i) {
    open |= u32{tile.has(i) && roots[i] != giant_root} << i;
  }
  if (has_giant) open = rows.with_entries(tile, open);
  WarpJoins<Rows> joins(rows);
  for (u32 i = 0; i < kLaneVertices; ++i) {
    const u32 parent = parents[0];  // an index would move the array out of the registers
    UNROLLED for (u32 j = 1; j < kLaneVertices; ++j) parents[j - 1] = parents[j];
    const bool is_open = (open >> i & 1) != 0;
    if (__ballot_sync(kFullWarp, is_open) == 0) continue;
    const auto span = is_open ? rows.row(tile.vertex(i)) : typename Rows::Span{};
    const auto length = static_cast<u32>(std::min<u64>(span.end - span.begin, kPieceEntries + 1));
    if (__ballot_sync(kFullWarp, length > kPieceEntries / kWarpSize) != 0 &&
        __ballot_sync(kFullWarp, sum_through_lane(length) > kPieceEntries) != 0) {
      cut_into_pieces(scratch, tile.vertex(i), span);
    } else {
      joins.add_spans(tile.vertex(i), parent, span, has_giant);
    }
  }
  joins.finish();
}

template <class Rows>
__global__ void __launch_bounds__(kItemBlockSize) join_pieces_kernel(Rows rows, Scratch scratch) {
  using Index = typename Rows::Index;
  const u64 count = std::min<u64>(scratch.findings->pieces, scratch.piece_capacity);
  const u32 member = *scratch.giant;
  const bool has_giant = member != kNoGiant;
  WarpJoins<Rows> joins(rows);
  for (u64 i = blockIdx.x * kBlockWarps + threadIdx.x / kWarpSize; i < count;
       i += u64{gridDim.x} * kBlockWarps) {
    const Piece piece = scratch.pieces[i];
    const u32 vertex = piece.group * kWarpSize + own_lane();
    const bool is_open =
        vertex < rows.vertices &&
        (!has_giant || find_root(rows.parents, vertex) != find_root(rows.parents, member));
    const auto row = is_open ? rows.row(vertex) : typename Rows::Span{};
    const Index begin = Index{piece.stretch} * kPieceEntries;
    const Index end = begin + kPieceEntries;
    joins.add_spans(vertex, vertex,
                    {std::clamp(row.begin, begin, end), std::clamp(row.end, begin, end)},
                    has_giant);
  }
  joins.finish();
}

template <class Indices>
std::optional<u32> label_rows(const Arcs& csr, Indices offsets, Indices columns, u32* labels,
                              const Scratch& scratch) {
  using Rows = CardRows<Indices>;
  constexpr u64 kMaxPieceBlocks = 1024;
  constexpr u32 kSampleSteps = 32;
  Findings* findings = scratch.findings;
  Rows rows{offsets,
            columns,
            static_cast<u32>(csr.vertices),
            static_cast<typename Rows::Index>(csr.count),
            labels,
            &findings->fault,
            {&findings->unfinished}};
  const CardNumbering numbering{labels,
                                csr.vertices,
                                scratch.root_words,
                                scratch.block_counts,
                                &findings->components,
                                &findings->unfinished};
  const auto clear_findings = [&] {
    cuda::runtime::zero_on(
        nullptr, findings,
        sizeof(Findings) + CardNumbering::blocks_for(csr.vertices) * sizeof(u32));
  };

  const u64 blocks = tile_blocks(csr.vertices);
  clear_findings();
  cuda::launch("start the forest", start_kernel<Rows>, blocks, kItemBlockSize, rows, scratch.giant);
  // In a sparser graph, a giant would leave little to skip.
  if (csr.count > 4 * csr.vertices) {
    Rows sample = rows;
    sample.limit = StepLimit{&findings->unfinished_sample, kSampleSteps};
    cuda::launch("join a sample", sample_kernel<Rows>, blocks, kItemBlockSize, sample);
    cuda::launch("choose the giant", giant_kernel<Rows>, 1, kGiantSamples, rows, scratch.giant);
  }
  for (;; rows.limit = rows.limit.raised()) {
    cuda::launch("join the rows", join_rows_kernel<Rows>, blocks, kItemBlockSize, rows, scratch);
    cuda::launch("join the long rows", join_pieces_kernel<Rows>,
                 std::min(divide_up(scratch.piece_capacity, 2 * kBlockWarps), kMaxPieceBlocks),
                 kItemBlockSize, rows, scratch);
    numbering.start(/*by_marks=*/4 * csr.count < 7 * csr.vertices);
    Findings found{};
    cuda::runtime::download_on(nullptr, &found, findings, sizeof found);
    if (found.fault != 0) return std::nullopt;
    if (found.unfinished == 0) return found.components;
    clear_findings();
  }
}

}  // namespace

std::optional<u32> label_symmetric_on_card(const cuda::Context& context, u64 memory_cap,
                                           const Arcs& csr, u32* labels) {
  // Each stretch is listed once, and once more for each group that starts within it and is cut.
  const u64 pieces = csr.count > kPieceEntries ? 2 * divide_up(csr.count, kPieceEntries) : 0;
  const u64 words = bitmap_words(csr.vertices);
  const u64 bytes = words * sizeof(RootWord) + pieces * sizeof(Piece) + sizeof(Findings) +
                    (1 + CardNumbering::blocks_for(csr.vertices)) * sizeof(u32);
  const Allocation memory = cuda::borrow_memory(context, bytes, memory_cap);
  auto* root_words = static_cast<RootWord*>(memory.get());
  auto* piece_list = reinterpret_cast<Piece*>(root_words + words);
  auto* giant = reinterpret_cast<u32*>(piece_list + pieces);
  auto* findings = reinterpret_cast<Findings*>(giant + 1);
  const Scratch scratch{root_words, piece_list, pieces,
                        giant,      findings,   reinterpret_cast<u32*>(findings + 1)};

  const IndexView columns = csr.count > 0 ? csr.targets : csr.sources;  // see `start_kernel`
  const PlainIndices plain_offsets{csr.sources.array<u32>()};
  const PlainIndices plain_columns{columns.array<u32>()};
  // Up to this size, a negative index is too high also when it is read as unsigned.
  if (plain_offsets.words != nullptr && plain_columns.words != nullptr &&
      std::max(csr.vertices, csr.count) <= INT32_MAX)
    return label_rows(csr, plain_offsets, plain_columns, labels, scratch);
  return label_rows(csr, csr.sources, columns, labels, scratch);
}

}  // namespace surewarp::components
