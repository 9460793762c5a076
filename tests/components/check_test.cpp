#include "components/check/check.hpp"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <map>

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
  std::map<u32, u32> numbers;
  for (u32& label : claim) label = numbers.emplace(label, numbers.size()).first->second;
  RC_ASSERT(claim == truth || rejects(graph, strong, claim, "the check failed"));
}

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
