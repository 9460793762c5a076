#include <rapidcheck.h>

#include <algorithm>
#include <cstring>

#include "components/graph/arcs.hpp"
#include "device/cuda/gpu.hpp"
#include "graphs.hpp"
#include "support/support.hpp"

namespace surewarp::components {
namespace {

using test::fails_with;
using Labels = TestGraph::Labels;

template <class Offset, class Column>
struct OwnedCsr {
  std::vector<Offset> offsets{0};
  std::vector<Column> columns;

  explicit OwnedCsr(const TestGraph& graph) {
    for (const auto& row : graph.rows()) {
      columns.insert(columns.end(), row.begin(), row.end());
      offsets.push_back(static_cast<Offset>(columns.size()));
    }
  }

  [[nodiscard]] Csr view(bool symmetric = false) const { return {offsets, columns, symmetric}; }
};

u64 checksum(const Labels& labels) {
  u64 sum = 0;
  for (u64 vertex = 0; const u32 label : labels) sum += ++vertex * (label + 1);
  return sum;
}

/// On a card, every graph is given both from the host and from the card's own memory.
class Components : public test::OnDevice {
 protected:
  Labels labels_of(const EdgeList& graph) {
    keep(of_edges(graph, options()));
    if (on_card()) {
      const EdgeList there{graph.vertices, upload(graph.sources), upload(graph.targets)};
      expect_same([&](u32* out) { return of_device_edges(there, out, nullptr, options()); });
    }
    return labels;
  }

  Labels labels_of(const Csr& graph) {
    keep(of_csr(graph, options()));
    if (on_card()) {
      const Csr there{upload(graph.offsets), upload(graph.columns), graph.symmetric};
      expect_same([&](u32* out) { return of_device_csr(there, out, nullptr, options()); });
    }
    return labels;
  }

  void expect_weak_labels(const TestGraph& graph) {
    const Labels expected = graph.weak_labels();
    EXPECT_TRUE(labels_of(graph.edges()) == expected) << graph.vertices;
    EXPECT_TRUE(labels_of(OwnedCsr<i64, i32>(graph).view()) == expected) << graph.vertices;
    const TestGraph both_ways = graph.mirrored();
    EXPECT_TRUE(labels_of(OwnedCsr<i32, u64>(both_ways).view(true)) == expected) << graph.vertices;
    EXPECT_TRUE(labels_of(OwnedCsr<i32, i32>(both_ways).view(true)) == expected) << graph.vertices;
  }

  [[nodiscard]] Options options() const {
    Options chosen{.strong = strong, .verify = verify, .run = run_options()};
    chosen.topological = topological;
    chosen.run.threads = threads;
    chosen.run.device_memory = device_memory;
    return chosen;
  }

  [[nodiscard]] bool on_card() const { return route().api == Api::cuda; }

  Indices upload(Indices indices) {
    const u64 elements = indices.count > 0 ? (indices.count - 1) * indices.stride + 1 : 0;
    const cuda::Gpu gpu(route().device, 0);
    const auto& memory =
        held_.emplace_back(gpu.allocate<u8>(elements * IndexView::bytes_of(indices.type)));
    gpu.copy(memory.data(), std::exchange(indices.data, memory.data()), memory.size());
    return indices;
  }

  u32* card_labels(u64 vertices) {
    return reinterpret_cast<u32*>(
        held_.emplace_back(cuda::Gpu(route().device, 0).allocate<u8>(vertices * sizeof(u32)))
            .data());
  }

  bool strong = false;
  bool topological = false;
  unsigned threads = 16;  // enough for the CPU to choose the parallel steps
  bool verify = true;     // which covers the counts and sizes
  u64 device_memory = 0;
  Result result;
  Labels labels;

 private:
  void keep(Result found) {
    result = std::move(found);
    labels.assign(result.labels.get(), result.labels.get() + result.vertices);
  }

  void expect_same(const std::function<u64(u32*)>& find) {
    u32* out = card_labels(labels.size());
    EXPECT_EQ(find(out), result.components);
    Labels found(labels.size());
    cuda::Gpu(route().device, 0).copy(found.data(), out, found.size() * sizeof(u32));
    EXPECT_TRUE(found == labels);
    held_.clear();
  }

  std::vector<Array<u8>> held_;
};

TestGraph small_graph(const std::vector<std::pair<u8, u8>>& edges, u8 size) {
  TestGraph graph{size % 48 + 1U};
  for (const auto& [source, target] : edges)
    graph.add({scramble(source) % graph.vertices, scramble(~target) % graph.vertices});
  return graph;
}

TEST_P(Components, AgreeWithASearchOnSmallGraphs) {
  EXPECT_TRUE(rc::check([&](const std::vector<std::pair<u8, u8>>& edges, u8 size) {
    expect_weak_labels(small_graph(edges, size));
    RC_ASSERT(!HasFailure());
  }));
}

TEST_P(Components, AgreeWithASearchOnEachKindOfGraph) {
  for (const TestGraph& graph :
       {TestGraph::generate("uniform", 11, 8), TestGraph::generate("kron", 11, 8),
        TestGraph::generate("grid", 100, 50), TestGraph::generate("tiny", 8000, 4),
        TestGraph::generate("path", 5000, 0), TestGraph::generate("path", 20'000, 1)}) {
    expect_weak_labels(graph);
  }
}

TEST_P(Components, GiveScipysLabelsWholeAndInPieces) {
  const TestGraph graph = TestGraph::generate("kron", 16, 16);
  for (const u64 bytes : {u64{0}, 512 * kKiB}) {
    device_memory = bytes;
    const Result found = of_edges(graph.edges(), options());
    EXPECT_EQ(checksum({found.labels.get(), found.labels.get() + found.vertices}), 7787659492036U);
    EXPECT_EQ(found.components, 18'847);
    EXPECT_EQ(found.largest, 46'679);
  }
}

TEST_P(Components, KeepDenseHalvesApartUntilALateEdgeJoinsThem) {
  TestGraph graph{1000};
  for (u32 i = 0; i < 20'000; ++i)
    graph.add({scramble(i) % 500 * 2 + i % 2, scramble(~i) % 500 * 2 + i % 2});
  expect_weak_labels(graph);
  EXPECT_EQ(result.components, 2);
  graph.add({998, 999});
  device_memory = 64 * kKiB;
  expect_weak_labels(graph);
  EXPECT_EQ(result.components, 1);
}

TEST_P(Components, JoinWhatComesAfterAGiantHasFormed) {
  if (on_card() && !on_real_gpu()) GTEST_SKIP() << "too long for the emulator";
  TestGraph graph{3000};  // the giant, a third of the vertices, gains a lower root and some others
  for (u32 i = 0; i < 90'000; ++i)
    graph.add({scramble(i) % 999 * 3 + 3, scramble(~i) % 999 * 3 + 3});
  for (u32 i = 0; i < 30'000; ++i) graph.add({scramble(i) % 50 * 7, scramble(~i) % 50 * 7});
  for (u32 i = 0; i < 700; ++i) graph.add({scramble(i) % 3000, scramble(~i) % 3000});
  EXPECT_TRUE(labels_of(graph.edges()) == graph.weak_labels());
}

TEST_P(Components, JoinRowsOfEveryLength) {
  for (const u32 length : {4, 33, 100, 1000, 1025, 4097}) {
    for (const u32 giant_edges : {0U, 10 * length}) {
      // The last entry of the hub's row is all that joins it to vertex 0: that vertex is either
      // the lower end, or in the giant.
      TestGraph graph{length + 11};
      const u32 hub = length + 10;
      for (u32 i = 0; i < giant_edges; ++i) graph.add({i % 7, i % 11});
      for (u32 leaf = 11; leaf < hub; ++leaf) graph.add({hub, leaf});
      graph.add({hub, 0});
      const OwnedCsr<u32, u32> rows(graph.mirrored());
      EXPECT_TRUE(labels_of(rows.view(true)) == graph.weak_labels()) << length;
    }
  }
}

TEST_P(Components, JoinTheEndsOfAChainTooLongForOneClimb) {
  // Edges that come last to first make such a chain even when they are joined one by one.
  constexpr u32 kLength = 6000;
  for (const u32 width : {1, 3}) {
    TestGraph graph{kLength + 2};
    for (u32 vertex = kLength; vertex > 1; --vertex) {
      for (u32 step = 1; step <= width && step < vertex; ++step) graph.add({vertex, vertex - step});
    }
    graph.add({0, kLength});
    expect_weak_labels(graph);
    EXPECT_EQ(result.components, 2);
    graph.add({1, 0});
    strong = true;
    labels_of(graph.edges());
    EXPECT_EQ(result.components, 2);
    strong = false;
  }
}

TEST_P(Components, JoinTheEndsOfAThinChainInSymmetricRows) {
  constexpr u32 kLast = 8000;  // too few vertices lie on the chain for a card to flatten it first
  TestGraph graph{kLast + 1};
  for (u32 vertex = kLast; vertex > 4; vertex -= 4) graph.add({vertex, vertex - 4});
  graph.add({kLast, 0});
  EXPECT_TRUE(labels_of(OwnedCsr<u32, u32>(graph.mirrored()).view(true)) == graph.weak_labels());
}

TEST_P(Components, KeepDenseBlocksOfSymmetricRowsApart) {
  for (const u32 blocks : {2, 9}) {  // with a giant, and without
    TestGraph graph{u64{blocks} * 70};
    for (u32 i = 0; i < 30 * graph.vertices; ++i)
      graph.add({i % graph.vertices, scramble(i) % 70 * blocks + i % blocks});
    for (const u32 expected : {blocks, blocks - 1}) {
      EXPECT_TRUE(labels_of(OwnedCsr<u32, u32>(graph.mirrored()).view(true)) ==
                  graph.weak_labels());
      EXPECT_EQ(result.components, expected);
      graph.add({blocks * 33, blocks * 40 + 1});
    }
  }
}

TEST_P(Components, NumberSymmetricRowsWhateverCameBefore) {
  verify = false;
  for (const u32 vertices : {1, 140'000, 33}) {  // a card keeps its scratch memory between them
    TestGraph graph{vertices};
    for (u32 i = 0; i < 200; ++i) graph.add({scramble(i) % vertices, scramble(~i) % vertices});
    EXPECT_TRUE(labels_of(OwnedCsr<u32, u32>(graph.mirrored()).view(true)) == graph.weak_labels());
  }
}

TEST_P(Components, JoinAStarWhoseRootKeepsChanging) {
  TestGraph graph{10'000};
  for (u32 leaf = 9998; leaf > 0; --leaf) graph.add({9999, leaf});
  expect_weak_labels(graph);
  EXPECT_EQ(result.largest, 9999);
  EXPECT_EQ(result.singletons, 1);
}

TEST_P(Components, TakePairsAndMixedTypes) {
  const std::vector<i64> pairs{0, 3, 2, 3, 4, 1};
  EXPECT_EQ(labels_of(EdgeList{6, {pairs.data(), 3, 2}, {pairs.data() + 1, 3, 2}}),
            (Labels{0, 1, 0, 0, 1, 2}));
  EXPECT_EQ(labels_of(EdgeList{3, std::vector<u64>{2}, std::vector<i32>{0}}), (Labels{0, 1, 0}));
}

TEST_P(Components, OfNothingAreNone) {
  for (const bool kind : {false, true}) {
    strong = kind;
    for (const TestGraph& graph : {TestGraph{}, TestGraph{3}}) {
      expect_weak_labels(graph);
      EXPECT_EQ(result.components, graph.vertices);
    }
  }
}

TEST_P(Components, StrongOnesAgreeWithTwoSearchesOnSmallGraphs) {
  strong = true;
  EXPECT_TRUE(rc::check([&](const std::vector<std::pair<u8, u8>>& edges, u8 size) {
    const TestGraph graph = small_graph(edges, size);
    threads = size % 4 < 2 ? 1 : 16;
    RC_ASSERT(
        (size % 2 == 0 ? labels_of(graph.edges()) : labels_of(OwnedCsr<i32, i32>(graph).view())) ==
        graph.strong_labels());
  }));
}

TEST_P(Components, StrongOnesCanBeInTopologicalOrder) {
  strong = topological = true;
  for (u64 seed = 0; seed < 12; ++seed) {
    TestGraph graph{40};
    for (u64 i = seed * 100; i < seed * 106; ++i) graph.add({scramble(i) % 40, scramble(~i) % 40});
    EXPECT_EQ(
        seed % 2 == 0 ? labels_of(graph.edges()) : labels_of(OwnedCsr<i32, i32>(graph).view()),
        graph.topological_labels());
  }
  strong = false;
  EXPECT_TRUE(fails_with(ErrorKind::input, "--strong", [&] { labels_of(EdgeList{1}); }));
}

/// Paths of 1 to 40 arcs between a few hubs, so that some chains lie on cycles and some do not.
TestGraph chains_between_hubs(u64 seed) {
  constexpr u32 kHubs = 30;
  TestGraph graph{kHubs};
  for (u64 i = seed * 100; i < seed * 100 + 45; ++i) {
    u32 last = scramble(3 * i) % kHubs;
    for (u64 links = scramble(3 * i + 1) % 40; links > 0; --links) {
      const auto link = static_cast<u32>(graph.vertices++);
      graph.add({std::exchange(last, link), link});
    }
    graph.add({last, scramble(3 * i + 2) % kHubs});
  }
  return graph;
}

TEST_P(Components, StrongOnesAgreeOnEachKindOfGraph) {
  strong = true;
  TestGraph ring = TestGraph::generate("path", 3000, 1);
  ring.add({ring.targets.back(), ring.sources.front()});
  TestGraph rings_in_a_row{2400};  // no step but the serial search makes headway
  for (u32 i = 0; i < 2400; ++i) {
    for (const u32 step : {1, 2}) rings_in_a_row.add({i, i / 4 * 4 + (i + step) % 4});
    if (i >= 4) rings_in_a_row.add({i, i - 4});
  }
  TestGraph core_with_a_long_loop = TestGraph::generate("uniform", 9, 8);  // outlasts one search
  for (u32 i = 0; i < 200; ++i) core_with_a_long_loop.add({511 + i, i < 199 ? 512 + i : 0});
  core_with_a_long_loop.vertices += 199;
  for (const TestGraph& graph :
       {TestGraph::generate("kron", 10, 8), TestGraph::generate("uniform", 11, 2),
        TestGraph::generate("grid", 40, 70), TestGraph::generate("road", 50, 0),
        TestGraph::generate("road", 50, 1), TestGraph::generate("path", 3000, 0),
        TestGraph::generate("path", 500, 1).mirrored(), ring, rings_in_a_row, core_with_a_long_loop,
        chains_between_hubs(1), chains_between_hubs(2)}) {
    const Labels expected = graph.strong_labels();
    EXPECT_TRUE(labels_of(OwnedCsr<i64, i64>(graph).view()) == expected) << graph.vertices;
    if (on_card()) continue;
    threads = 1;
    EXPECT_TRUE(labels_of(OwnedCsr<i64, i64>(graph).view()) == expected) << graph.vertices;
    EXPECT_TRUE(labels_of(OwnedCsr<i64, u32>(graph).view()) == expected) << graph.vertices;
    EXPECT_TRUE(labels_of(OwnedCsr<i32, i64>(graph).view()) == expected) << graph.vertices;
    threads = 16;
  }
}

TEST_P(Components, StrongOnesOfADeepGraphWithFewCyclesStayOnTheCard) {
  if (!on_card()) GTEST_SKIP() << "the CPU searches such a graph serially";
  constexpr u32 kSide = 50;
  TestGraph grid{u64{kSide} * kSide};
  for (u32 vertex = 0; vertex < grid.vertices; ++vertex) {
    if (vertex % kSide > 0) grid.add({vertex - 1, vertex});
    if (vertex >= kSide) grid.add({vertex - kSide, vertex});
  }
  grid.add({kSide + 1, 0});  // a cycle in one corner, so that peeling has to start at the other
  for (const TestGraph& graph : {grid, TestGraph{grid.vertices, grid.targets, grid.sources}}) {
    Options chosen{.strong = true, .run = run_options()};
    chosen.run.on_progress = [](const Progress& at) { return at.stage != "sorting the edges"; };
    const Result found = of_edges(graph.edges(), chosen);
    EXPECT_TRUE(Labels(found.labels.get(), found.labels.get() + found.vertices) ==
                graph.strong_labels());
  }
}

TEST_P(Components, StrongOnesOfLargeGraphsAreScipys) {
  if (on_card() && !on_real_gpu()) GTEST_SKIP() << "too long for the emulator";
  strong = true;
  labels_of(TestGraph::generate("kron", 16, 16).edges());
  EXPECT_EQ(result.components, 31'686);
  labels_of(TestGraph::generate("path", 300'000, 0).mirrored().edges());  // too deep for recursion
  EXPECT_EQ(result.components, 1);
}

TEST_P(Components, CatchAFalsePromiseOfSymmetryWhenVerified) {
  strong = true;
  TestGraph graph{3};
  graph.add({2, 0});
  EXPECT_TRUE(fails_with(ErrorKind::check, "no path",
                         [&] { labels_of(OwnedCsr<i32, i32>(graph).view(true)); }));
}

TEST_P(Components, NameTheFirstBadIndex) {
  verify = false;
  const auto refuses = [&](const std::vector<i32>& offsets, const std::vector<i64>& columns,
                           const char* words) {
    for (const int way : {0, 1, 2}) {
      strong = way == 1;
      const Csr graph{offsets, columns, way == 2};
      EXPECT_TRUE(fails_with(ErrorKind::input, words, [&] { of_csr(graph, options()); })) << way;
      if (!on_card()) continue;
      const Csr there{upload(offsets), upload(columns), graph.symmetric};
      EXPECT_TRUE(fails_with(ErrorKind::input, words, [&] {
        of_device_csr(there, card_labels(offsets.size()), nullptr, options());
      })) << way;
    }
  };
  refuses({0, 1, 3}, {1, -1, 7}, "edge 1 joins 1 and -1");
  refuses({0, 1, 2}, {1, i64{1} << 32}, "edge 1 joins 1 and 4294967296");
  refuses({0, 2, 1, 2}, {1, 0}, "row 1 runs from 2 to 1");
  refuses({1, 2}, {0, 0}, "row 0 runs from 1 to 2");
  refuses({0, 1, 1}, {1, 0}, "row 1 runs from 1 to 1");
  refuses({0, -5, 2}, {1, 0}, "row 0 runs from 0 to -5");
}

TEST_P(Components, RefuseWildSymmetricRowsOnACard) {
  if (!on_card()) GTEST_SKIP() << "the CPU has no device memory";
  verify = false;
  const OwnedCsr<i32, i32> good(TestGraph::generate("uniform", 8, 8).mirrored());
  const auto refuses = [&](const OwnedCsr<i32, i32>& rows, const char* words) {
    const Csr there{upload(rows.offsets), upload(rows.columns), /*symmetric=*/true};
    return fails_with(ErrorKind::input, words,
                      [&] { of_device_csr(there, card_labels(256), nullptr, options()); });
  };
  for (const i32 wild : {-1, INT32_MIN, INT32_MAX, good.offsets.back()}) {
    auto rows = good;
    for (u64 row = 1; row < 256; ++row) rows.offsets[row] = row % 2 == 0 ? 0 : wild;
    EXPECT_TRUE(refuses(rows, "runs from")) << wild;
    rows = good;
    for (u64 entry = 0; entry < rows.columns.size(); entry += 3) rows.columns[entry] = wild;
    EXPECT_TRUE(refuses(rows, "edge 0 joins")) << wild;
  }
}

TEST_P(Components, RefuseArraysInTheWrongPlace) {
  if (!on_card()) GTEST_SKIP() << "the CPU has no device memory";
  const std::vector<u32> ends{0, 2};
  const Indices there = upload(ends);
  const auto refuses = [&](const EdgeList& graph, u32* out, const char* words,
                           const char* device = "auto") {
    return fails_with(ErrorKind::input, words,
                      [&] { of_device_edges(graph, out, nullptr, {.run = {.device = device}}); });
  };
  EXPECT_TRUE(refuses({3, ends, there}, card_labels(3), "the sources are not on a card"));
  EXPECT_TRUE(refuses({3, there, there}, Labels(3).data(), "the labels are not on a card"));
  EXPECT_TRUE(refuses({2, there, there}, card_labels(2), "edge 1 joins 2 and 2"));
  EXPECT_TRUE(refuses({3, there, there}, card_labels(3), "'cpu' was asked for", "cpu"));
  u32* shared = card_labels(3);
  EXPECT_TRUE(refuses({3, {shared + 1, 2}, there}, shared, "overlap the sources"));
}

TEST_P(Components, RefuseACardTooSmall) {
  if (!on_card()) GTEST_SKIP() << "the CPU has no device memory";
  device_memory = 64 * kKiB;
  for (const bool kind : {false, true}) {
    strong = kind;
    EXPECT_TRUE(fails_with(ErrorKind::resource, "--device-memory",
                           [&] { of_edges({1'000'000}, options()); }));
    EXPECT_TRUE(fails_with(ErrorKind::resource, "needs", [&] {
      of_device_edges({1'000'000}, card_labels(1'000'000), nullptr, options());
    }));
  }
  const Csr rows{upload(std::vector<u32>(1'000'001)), {}, /*symmetric=*/true};
  EXPECT_TRUE(fails_with(ErrorKind::resource, "needs",
                         [&] { of_device_csr(rows, card_labels(1'000'000), nullptr, options()); }));
}

TEST_P(Components, TakeMoreEdgesThan32BitsCount) {
  if (!on_real_gpu()) GTEST_SKIP() << "it takes a card to do this quickly";
  const std::vector<u32> ends{0, 2};
  const auto* there = static_cast<const u32*>(upload(ends).data);
  constexpr u64 kEdges = (u64{1} << 32) + 5;
  EXPECT_EQ(
      of_device_edges({3, {there, kEdges, 0}, {there + 1, kEdges, 0}}, card_labels(3), nullptr), 2);
  EXPECT_EQ(of_edges({3, {ends.data(), kEdges, 0}, {&ends[1], kEdges, 0}}).edges, kEdges);
}

RUN_ON_DEVICES(Components, test::cuda_job_devices());

TEST(ComponentsArguments, AreCheckedBeforeTheWork) {
  std::vector<i64> wide(1'000'000);
  wide[300'000] = (i64{1} << 32) + 1;
  wide.back() = 9;
  const std::vector<i32> one{-1};
  for (const auto& [graph, words] : std::vector<std::pair<EdgeList, const char*>>{
           {{5, wide, wide}, "edge 300000 joins 4294967297"},
           {{5, one, one}, "edge 0 joins -1"},
           {{5, one, {}}, "0 targets"},
           {{0, one, one}, "no vertices"},
           {{5, one, {nullptr, 1, IndexType::int32}}, "null"},
           {{kMaxVertices + 1, one, one}, "limit"}}) {
    EXPECT_TRUE(fails_with(ErrorKind::input, words, [&edges = graph] { of_edges(edges); }));
  }
  EXPECT_TRUE(fails_with(ErrorKind::input, "one offset more", [] { of_csr({}); }));
}

TEST(ComponentsArguments, LetTheCallerStop) {
  const std::vector<i32> ends{0};
  const Options options{.run = {.on_progress = [](const Progress&) { return false; }}};
  EXPECT_TRUE(fails_with(ErrorKind::cancelled, "", [&] { of_edges({1, ends, ends}, options); }));
}

}  // namespace
}  // namespace surewarp::components
