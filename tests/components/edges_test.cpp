#include <rapidcheck.h>

#include <algorithm>
#include <numeric>

#include "../../tools/graph.hpp"
#include "components/check.hpp"
#include "support/support.hpp"
#include "surewarp/components.hpp"

namespace surewarp::components {
namespace {

using test::fails_with;

struct EdgeList {
  u64 vertices = 0;
  std::vector<u32> sources;
  std::vector<u32> targets;

  void add(std::pair<u32, u32> edge) {
    sources.push_back(edge.first);
    targets.push_back(edge.second);
  }
};

EdgeList generate(const std::string& kind, u64 a, u64 b) {
  const make_graph::Graph graph(kind, a, b, 1);
  EdgeList list{graph.vertices};
  for (u64 slot = 0; slot < graph.slots; ++slot) {
    if (graph.filled(slot)) list.add(graph.arc(slot));
  }
  return list;
}

/// The oracle: a search from each vertex that is not yet labelled.
std::vector<u32> label_by_search(const EdgeList& list) {
  std::vector<std::vector<u32>> neighbours(list.vertices);
  for (u64 i = 0; i < list.sources.size(); ++i) {
    neighbours[list.sources[i]].push_back(list.targets[i]);
    neighbours[list.targets[i]].push_back(list.sources[i]);
  }
  std::vector<u32> labels(list.vertices, UINT32_MAX);
  for (u32 start = 0, label = 0; start < list.vertices; ++start) {
    if (labels[start] != UINT32_MAX) continue;
    for (std::vector<u32> pending{start}; !pending.empty();) {
      const u32 vertex = pending.back();
      pending.pop_back();
      if (std::exchange(labels[vertex], label) == label) continue;
      pending.insert(pending.end(), neighbours[vertex].begin(), neighbours[vertex].end());
    }
    ++label;
  }
  return labels;
}

class Components : public test::OnDevice {
 protected:
  /// The check that it asks for covers the counts.
  std::vector<u32> labels_of(const EdgeList& list, u64 device_memory = 0) {
    Options options{.verify = true, .run = run_options()};
    options.run.threads = 4;
    options.run.device_memory = device_memory;
    result = of_edges(list.vertices, list.sources, list.targets, options);
    return {result.labels.get(), result.labels.get() + result.vertices};
  }

  Result result;
};

TEST_P(Components, AgreeWithASearchOnSmallGraphs) {
  EXPECT_TRUE(rc::check([&](const std::vector<std::pair<u8, u8>>& edges, u8 highest) {
    EdgeList list{highest + 1U};
    for (const auto& [source, target] : edges)
      list.add({source % list.vertices, target % list.vertices});
    RC_ASSERT(labels_of(list) == label_by_search(list));
  }));
}

TEST_P(Components, AgreeWithASearchOnEachKindOfGraph) {
  for (const EdgeList& list :
       {generate("uniform", 12, 8), generate("grid", 200, 50), generate("tiny", 20'000, 4),
        generate("path", 50'000, 0), generate("path", 50'000, 1)}) {
    EXPECT_TRUE(labels_of(list) == label_by_search(list)) << list.vertices;
  }
}

TEST_P(Components, GiveScipysLabelsWholeAndInPieces) {
  const EdgeList list = generate("kron", 16, 16);
  for (const u64 device_memory : {u64{0}, 512 * kKiB}) {
    u64 checksum = 0;
    for (u64 vertex = 0; const u32 label : labels_of(list, device_memory))
      checksum += ++vertex * (label + 1);
    EXPECT_EQ(checksum, 7787659492036U);
    EXPECT_EQ(result.components, 18'847);
    EXPECT_EQ(result.largest, 46'679);
  }
}

TEST_P(Components, KeepDenseHalvesApartUntilALateEdgeJoinsThem) {
  EdgeList list{2000};
  for (u32 i = 0; i < 40'000; ++i)
    list.add({scramble(i) % 1000 * 2 + i % 2, scramble(~i) % 1000 * 2 + i % 2});
  labels_of(list);
  EXPECT_EQ(result.components, 2);
  list.add({1998, 1999});
  labels_of(list, 64 * kKiB);
  EXPECT_EQ(result.components, 1);
}

TEST_P(Components, JoinAStarWhoseRootKeepsChanging) {
  EdgeList list{50'000};
  for (u32 leaf = 49'998; leaf > 0; --leaf) list.add({49'999, leaf});
  labels_of(list);
  EXPECT_EQ(result.largest, 49'999);
  EXPECT_EQ(result.singletons, 1);
}

TEST_P(Components, OfNothingAreNone) {
  EXPECT_TRUE(labels_of({}).empty());
  EXPECT_EQ(result.components, 0);
}

TEST_P(Components, RefuseACardTooSmallForTheVertices) {
  if (route().api == Api::cpu) GTEST_SKIP() << "the CPU has no device memory";
  EXPECT_TRUE(
      fails_with(ErrorKind::resource, "--device-memory", [&] { labels_of({1'000'000}, kMiB); }));
}

RUN_ON_DEVICES(Components, test::cuda_job_devices());

TEST(ComponentsArguments, NameTheFirstBadEdge) {
  std::vector<i64> wide(1'000'000);
  wide[300'000] = (i64{1} << 32) + 1;
  wide.back() = 9;
  EXPECT_TRUE(fails_with(ErrorKind::input, "edge 300000 joins 4294967297",
                         [&] { of_edges(5, wide, wide); }));
  const std::vector<i32> one{-1};
  EXPECT_TRUE(fails_with(ErrorKind::input, "edge 0 joins -1", [&] { of_edges(5, one, one); }));
  EXPECT_TRUE(
      fails_with(ErrorKind::input, "0 targets", [&] { of_edges(5, one, std::vector<i32>{}); }));
  EXPECT_TRUE(fails_with(ErrorKind::input, "limit", [&] { of_edges(kMaxVertices + 1, one, one); }));
}

TEST(ComponentsArguments, LetTheCallerStop) {
  const std::vector<i32> ends{0};
  const Options options{.run = {.on_progress = [](const Progress&) { return false; }}};
  EXPECT_TRUE(fails_with(ErrorKind::cancelled, "", [&] { of_edges(1, ends, ends, options); }));
}

/// Checks a claim about the graph 0-2, 1-3, 4.
void check_claim(std::vector<u32> labels, u64 largest = 2) {
  Checker checker(5);
  checker.add({std::array<u32, 2>{0, 1}.data(), std::array<u32, 2>{2, 3}.data(), 2});
  checker.check(Job({}), {.components = 3,
                          .largest = largest,
                          .singletons = 1,
                          .labels = {labels.data(), [](const u32*) {}}});
}

TEST(ComponentsCheck, RejectsLabelsTooFineTooCoarseOrOutOfOrder) {
  EXPECT_NO_THROW(check_claim({0, 1, 0, 1, 2}));
  EXPECT_TRUE(fails_with(ErrorKind::check, "are connected", [] { check_claim({0, 1, 0, 2, 3}); }));
  EXPECT_TRUE(
      fails_with(ErrorKind::check, "vertex 1 starts", [] { check_claim({0, 0, 0, 0, 1}); }));
  EXPECT_TRUE(
      fails_with(ErrorKind::check, "vertex 0 starts", [] { check_claim({1, 0, 1, 0, 2}); }));
  EXPECT_TRUE(
      fails_with(ErrorKind::check, "largest of 2", [] { check_claim({0, 1, 0, 1, 2}, 3); }));
}

}  // namespace
}  // namespace surewarp::components
