// Finds the components of a directed graph. Its edges need no sorting and no mirror images.

#include <algorithm>
#include <iostream>
#include <surewarp/components.hpp>
#include <vector>

int main() try {
  const std::vector<int> sources{0, 2, 4};
  const std::vector<int> targets{3, 3, 1};
  const auto result = surewarp::components::of_edges(6, sources, targets, {.verify = true});

  std::cout << result.components << " components, the largest of " << result.largest << '\n';
  const std::vector<unsigned> expected{0, 1, 0, 0, 1, 2};
  return std::equal(expected.begin(), expected.end(), result.labels.get()) ? 0 : 1;
} catch (const surewarp::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
