// Times the components of graphs that are already on the card, and prints a table's rows.
//
//   bench_components_kernel edges|symmetric|strong|verify FOLDER [GRAPH...]
//
// A graph is "KIND A B", with a seed or without. Unless FOLDER is "-", it gets each graph's CSR for
// the peers, as "GRAPH.offsets" and "GRAPH.columns", of 32-bit words.

#include <algorithm>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "bench/card_graph.cuh"
#include "bench/event_timer.cuh"
#include "core/os/file.hpp"
#include "core/stopwatch.hpp"

namespace surewarp::bench {
namespace {

using namespace components;

constexpr int kRuns = 7;

using Names = std::vector<std::string>;

const Names one_way_graphs = {"kron 24 16",      "uniform 24 16",   "grid 5000 70",
                              "tiny 30000000 4", "path 20000000 0", "path 20000000 1",
                              "ring 20000000 0", "ring 20000000 1"};

const Names symmetric_graphs = {"kron 23 24",          "uniform 25 4",       "grid 4000 90",
                                "tiny 14000000 7",     "kron 21 48",         "kron 25 3",
                                "uniform 25 1",        "uniform 22 20",      "grid 4000 52",
                                "tiny 400000 150",     "band 20000000 1000", "cliques 12000000 6",
                                "hubs 30000000 100000"};

/// Thousands of arcs deep: road networks, and a grid with no cycle.
const Names deep_graphs = {"road 3000 0", "road 3000 1", "grid 2000 100"};

Names graphs_of(const std::string& table) {
  if (table == "symmetric") return symmetric_graphs;
  Names names = table == "edges" ? Names() : deep_graphs;
  names.insert(names.end(), one_way_graphs.begin(), one_way_graphs.end());
  return names;
}

/// The labels of every call that is timed must be those that `verify` has proved.
class Bench {
 public:
  Bench(std::string name, std::string folder)
      : name_(std::move(name)),
        folder_(std::move(folder)),
        edges_(make_edges(gpu_, name_)),
        labels_(gpu_.allocate<u32>(edges_.vertices)) {
    std::printf("%s\t%lu", name_.c_str(), edges_.vertices);
  }

  void edges() {
    const Csr rows = csr(false);
    time(edges_.view(), {});
    time(rows, {});
  }

  void symmetric() { time(csr(true), {}); }

  void strong() {
    const Csr rows = csr(false);
    time(edges_.view(), {.strong = true});
    time(rows, {.strong = true});
  }

  /// Whole calls, with the check.
  void verify() {
    const Csr rows = csr(true);
    time(edges_.view(), {.verify = true});
    time(rows, {.verify = true});
    time(edges_.view(), {.strong = true, .verify = true});
  }

 private:
  u64 find(const EdgeList& graph, const Options& options) const {
    return of_device_edges(graph, labels_.data(), nullptr, options);
  }
  u64 find(const Csr& graph, const Options& options) const {
    return of_device_csr(graph, labels_.data(), nullptr, options);
  }

  template <class Graph>
  void time(const Graph& graph, const Options& options) {
    u64 components = 0;
    const auto call = [&] { components = find(graph, options); };
    const Stopwatch clock;
    call();
    const int runs = clock.seconds() > 0.03 ? 3 : kRuns;
    std::printf("\t%.3f", median_milliseconds(runs, call));
    if (options.verify) return;
    const Array<u32> found = download(labels_);
    if (components != find(edges_.view(), {.strong = options.strong, .verify = true}) ||
        !std::ranges::equal(found.span(), download(labels_).span())) {
      throw std::runtime_error("wrong labels");
    }
  }

  [[nodiscard]] Array<u32> download(const Array<u32>& values) const {
    auto copy = host_array<u32>(values.size());
    gpu_.copy(copy.data(), values.data(), values.size() * sizeof(u32));
    return copy;
  }

  void save(const char* extension, const Array<u32>& values) const {
    write_file(folder_ + '/' + name_ + extension, bytes_of(download(values)));
  }

  Csr csr(bool is_symmetric) {
    csr_ = make_csr(gpu_, edges_, is_symmetric);
    if (folder_ != "-") {
      save(".offsets", csr_.offsets);
      save(".columns", csr_.columns);
    }
    // The driver wipes freed memory in the background, which slows what runs next.
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    return csr_.view();
  }

  cuda::Gpu gpu_{0, 0};
  std::string name_;
  std::string folder_;
  CardEdges edges_;
  CardCsr csr_;
  Array<u32> labels_;
};

}  // namespace
}  // namespace surewarp::bench

int main(int count, char** words) {
  using namespace surewarp::bench;
  const std::string table = count >= 3 ? words[1] : "";
  const std::map<std::string, void (Bench::*)()> tables{{"edges", &Bench::edges},
                                                        {"symmetric", &Bench::symmetric},
                                                        {"strong", &Bench::strong},
                                                        {"verify", &Bench::verify}};
  if (tables.count(table) == 0) {
    std::fputs("usage: bench_components_kernel edges|symmetric|strong|verify FOLDER [GRAPH...]\n",
               stderr);
    return 2;
  }
  for (const auto& name : count > 3 ? Names(words + 3, words + count) : graphs_of(table)) {
    Bench bench(name, words[2]);
    (bench.*tables.at(table))();
    std::puts("");
  }
}
