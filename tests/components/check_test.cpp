#include "components/check/check.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>

#include "components/check/card_check.hpp"
#include "components/graph/host_arcs.hpp"
#include "components/solve/solve.hpp"
#include "graphs.hpp"
#include "support/support.hpp"

namespace surewarp::components {
namespace {

using Labels = TestGraph::Labels;

void check(const TestGraph& graph, bool strong, const Labels& labels) {
  check_arcs(Job({.threads = 1}), arcs_of(graph.edges()), strong, labels,
             std::ranges::max(labels) + 1);
}

testing::AssertionResult rejects(const TestGraph& graph, bool strong, const Labels& labels,
                                 std::string_view words) {
  return test::fails_with(ErrorKind::check, words, [&] { check(graph, strong, labels); });
}

Labels renumbered(Labels labels) {
  std::map<u32, u32> numbers;
  for (u32& label : labels) label = numbers.emplace(label, numbers.size()).first->second;
  return labels;
}

TEST(ComponentsCheck, RejectsWeakLabelsTooFineTooCoarseOrOutOfOrder) {
  const TestGraph graph{5, {0, 1}, {2, 3}};
  EXPECT_NO_THROW(check(graph, false, {0, 1, 0, 1, 2}));
  EXPECT_TRUE(rejects(graph, false, {0, 1, 0, 2, 3}, "are connected"));
  EXPECT_TRUE(rejects(graph, false, {0, 0, 0, 0, 1}, "are not connected"));
  EXPECT_TRUE(rejects(graph, false, {1, 0, 1, 0, 2}, "vertex 0 starts"));
}

TEST(ComponentsCheck, RejectsStrongLabelsTooFineOrTooCoarse) {
  const TestGraph graph{5, {0, 1, 2, 2, 4}, {1, 2, 0, 3, 0}};
  EXPECT_NO_THROW(check(graph, true, {0, 0, 0, 1, 2}));
  EXPECT_TRUE(rejects(graph, true, {0, 1, 2, 3, 4}, "a cycle"));
  EXPECT_TRUE(rejects(graph, true, {0, 0, 0, 0, 1}, "vertices 3 and 0"));
  EXPECT_TRUE(rejects(graph, true, {0, 0, 0, 1, 0}, "vertices 0 and 4"));
}

RC_GTEST_PROP(ComponentsCheck, AcceptsOnlyTheTruth,
              (const std::vector<std::pair<u8, u8>>& edges, u8 moved, u8 to, bool strong)) {
  TestGraph graph{30};
  for (const auto& [source, target] : edges) graph.add({source % 30, target % 30});
  const Labels truth = strong ? graph.strong_labels() : graph.weak_labels();
  check(graph, strong, truth);
  Labels claim = truth;
  claim[moved % 30] = to % 8;
  claim = renumbered(claim);
  RC_ASSERT(claim == truth || rejects(graph, strong, claim, "the check failed"));
}

TEST(ComponentsCheck, RejectsAWrongOrder) {
  const TestGraph graph{3, {2}, {1}};
  const auto check_places = [&](const Labels& places) {
    check_order(Job({.threads = 1}), arcs_of(graph.edges()), Labels{0, 1, 2}, places);
  };
  EXPECT_NO_THROW(check_places({0, 2, 1}));
  EXPECT_TRUE(test::fails_with(ErrorKind::check, "lower label", [&] { check_places({0, 1, 2}); }));
  EXPECT_TRUE(test::fails_with(ErrorKind::check, "twice", [&] { check_places({0, 1, 1}); }));
}

/// The check on the host would hide a proof that the card failed to give.
class ComponentsCheckOnCard : public test::OnDevice {
 protected:
  void SetUp() override {
    OnDevice::SetUp();
    if (GetParam() == "cpu") GTEST_SKIP() << "the CPU has its own check";
  }

  [[nodiscard]] bool proves(const TestGraph& graph, bool strong, const Labels& labels,
                            u64 more_components = 0, u64 memory = 0) const {
    cuda::Gpu gpu(route().device, memory);
    const cuda::CardInUse in_use(gpu.context());
    std::vector<Array<u32>> held;
    const auto upload = [&](const Labels& words) {
      u32* there = held.emplace_back(gpu.allocate<u32>(words.size())).data();
      gpu.copy(there, words.data(), words.size() * sizeof(u32));
      return there;
    };
    const Arcs arcs{graph.vertices,
                    graph.sources.size(),
                    {upload(graph.sources), 1},
                    {upload(graph.targets), 1}};
    return is_proved_on_card(Job({.threads = 1}), gpu, arcs, strong, upload(labels),
                             std::ranges::max(labels) + 1 + more_components);
  }
};

TEST_P(ComponentsCheckOnCard, ProvesOnlyTheTruth) {
  for (const TestGraph& graph :
       {TestGraph::generate("kron", 7, 3), TestGraph::generate("road", 24, 1),
        TestGraph::generate("grid", 16, 70), TestGraph::generate("path", 150, 0).mirrored()}) {
    for (const bool strong : {false, true}) {
      const Labels truth = strong ? graph.strong_labels() : graph.weak_labels();
      EXPECT_TRUE(proves(graph, strong, truth)) << graph.vertices << strong;
      for (u64 i = 0; i < 9; ++i) {
        const u64 arc = scramble(i) % graph.sources.size();
        const u32 vertex = graph.sources[arc];
        const u32 other = i < 3 ? graph.targets[arc] : scramble(~i) % graph.vertices;
        Labels claim = truth;
        if (i % 3 == 0) claim[vertex] = UINT32_MAX;                                // too fine
        if (i % 3 == 1) std::ranges::replace(claim, truth[vertex], truth[other]);  // too coarse
        if (i % 3 == 2) claim[vertex] = truth[other];
        claim = renumbered(claim);
        EXPECT_EQ(proves(graph, strong, claim), claim == truth) << graph.vertices << strong << i;
      }
    }
  }
}

TEST_P(ComponentsCheckOnCard, ProvesNothingThatIsMisnumberedOrDoesNotFit) {
  const TestGraph graph{5, {0, 1}, {2, 3}};
  EXPECT_TRUE(proves(graph, false, {0, 1, 0, 1, 2}));
  EXPECT_FALSE(proves(graph, false, {1, 0, 1, 0, 2}));
  EXPECT_FALSE(proves(graph, false, {0, 1, 0, 1, 3}));
  EXPECT_FALSE(proves(graph, false, {0, 1, 0, 1, 2}, 1));
  EXPECT_FALSE(proves(graph, false, {0, 1, 0, 1, 2}, UINT64_MAX));
  EXPECT_FALSE(proves({5, {0, 1}, {2, 5}}, false, {0, 1, 0, 2, 3}));
  EXPECT_FALSE(proves(graph, false, {0, 1, 0, 1, 2}, 0, 48));
}

TEST_P(ComponentsCheckOnCard, FindsAVertexThatALongWayLeadsOnlyToOrFrom) {
  TestGraph graph = TestGraph::generate("path", 100, 1).mirrored();
  const Labels one_label(++graph.vertices);
  graph.add({50, 100});
  EXPECT_FALSE(proves(graph, true, one_label));
  EXPECT_FALSE(proves({graph.vertices, graph.targets, graph.sources}, true, one_label));
  graph.add({100, 70});
  EXPECT_TRUE(proves(graph, true, one_label));
}

TEST_P(ComponentsCheckOnCard, TakesPathsAndRingsTooLongForASearchByLevels) {
  const TestGraph path = TestGraph::generate("path", 2048, 1);
  TestGraph ring = path;
  ring.add({path.targets.back(), path.sources.front()});
  Labels apart(path.vertices);
  std::iota(apart.begin(), apart.end(), 0);
  const Labels together(path.vertices);
  for (const TestGraph& graph : {path, ring, path.mirrored()}) {
    const bool has_cycle = graph.sources.size() >= graph.vertices;
    EXPECT_EQ(proves(graph, true, together), has_cycle);
    EXPECT_EQ(proves(graph, true, apart), !has_cycle);
  }
}

RUN_ON_DEVICES(ComponentsCheckOnCard, test::cuda_job_devices());

TEST(ComponentsCheck, RejectsWrongFigures) {
  const Result truth = of_edges(TestGraph{5, {0, 1}, {2, 3}}.edges());
  EXPECT_NO_THROW(check_sizes(truth));
  std::vector<Result> claims(3, truth);
  ++claims[0].largest;
  ++claims[1].singletons;
  ++claims[2].sizes[0].count;
  for (const Result& claim : claims)
    EXPECT_TRUE(test::fails_with(ErrorKind::check, "largest of 2", [&] { check_sizes(claim); }));
}

}  // namespace
}  // namespace surewarp::components
