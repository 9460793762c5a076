// Finds the components of a directed graph. Its edges need no sorting and no mirror images.

#include <algorithm>
#include <iostream>
#include <surewarp/components.hpp>
#include <vector>

int main() try {
  const std::vector<int> sources{0, 2, 4, 1};
  const std::vector<int> targets{3, 3, 1, 4};
  const surewarp::components::EdgeList graph{6, sources, targets};
  const auto weak = surewarp::components::of_edges(graph, {.verify = true});
  const auto strong = surewarp::components::of_edges(graph, {.strong = true});

  std::cout << weak.components << " weak components, the largest of " << weak.largest << "; "
            << strong.components << " strong ones\n";
  const std::vector<unsigned> expected{0, 1, 0, 0, 1, 2};
  const bool right = std::equal(expected.begin(), expected.end(), weak.labels.get());
  return right && strong.components == 5 ? 0 : 1;
} catch (const surewarp::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
