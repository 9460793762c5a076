#include "surewarp/components.hpp"

#include <nlohmann/json.hpp>

#include "cli/command.hpp"

namespace surewarp::cli {

void run_components(Command& command) {
  std::string input;
  std::string labels;
  components::Options options;
  command.positional("IN", input, "A Matrix Market file (plain, compressed or .tar.gz), or -");
  command.option("--labels", "OUT", Command::text(labels),
                 "Write each vertex's component: as an array to OUT.npy, else as text");
  command.flag("--drop-zeros", options.drop_zeros, "An entry whose value is zero is no edge");
  command.flag("--bipartite", options.bipartite, "Rows and columns are separate vertices");
  command.flag("--verify", options.verify, "Check the result by a separate serial algorithm");
  command.job_options(options.run);
  command.parse();
  command.note_output(labels);
  options.labels_file = labels;

  const components::Result result = components::of_file(input, options);
  const std::string summary =
      fmt::format("{} vertices, {} edges\n{} components, largest {}, singletons {}{}",
                  result.vertices, result.edges, result.components, result.largest,
                  result.singletons, options.verify ? ", verified" : "");
  command.report(result.device,
                 {{"vertices", result.vertices},
                  {"edges", result.edges},
                  {"components", result.components},
                  {"largest", result.largest},
                  {"singletons", result.singletons}},
                 summary + '\n');
}

}  // namespace surewarp::cli
