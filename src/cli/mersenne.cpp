#include "surewarp/mersenne.hpp"

#include <fmt/chrono.h>

#include <ctime>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "core/file.hpp"

namespace surewarp::cli {
namespace {

using mersenne::Method;

std::string hex(u64 res64) { return fmt::format("{:016x}", res64); }

/// A finished test as GIMPS's results files have it.
Json result_object(u64 exponent, Method method, const mersenne::Result& result) {
  Json object{{"status", result.prime == true ? "P" : "C"},
              {"exponent", exponent},
              {"worktype", method == Method::prp ? "PRP-3" : "LL"},
              {"res64", hex(result.res64)}};
  if (method == Method::prp) {
    object["res2048"] = result.res2048;
    object["residue-type"] = 1;
    object["errors"] = {{"gerbicz", result.errors}};
  } else {
    object["shift-count"] = 0;
    object["error-code"] = "00000000";
  }
  object["fft-length"] = result.transform_words;
  object["program"] = {{"name", "surewarp"}, {"version", version()}};
  object["timestamp"] = fmt::format("{:%Y-%m-%d %H:%M:%S}", fmt::gmtime(std::time(nullptr)));
  return object;
}

const char* verdict(Method method, bool prime) {
  if (!prime) return "composite";
  return method == Method::prp ? "a probable prime" : "prime";
}

}  // namespace

void run_mersenne(Command& command) {
  mersenne::Options options;
  std::optional<u64> prp;
  std::optional<u64> lucas_lehmer;
  std::string folder = ".";
  command.option("-prp", "P", Command::number<u64>(prp), "Test 2^P - 1 for a probable prime");
  command.option("-ll", "P", Command::number<u64>(lucas_lehmer), "Run the Lucas-Lehmer test");
  command.option("-iters", "N", Command::number<u64>(options.iterations),
                 "Stop after N more iterations, check and save");
  command.option("-dir", "FOLDER", Command::text(folder),
                 "Where savefiles and results.txt go (default: here)");
  command.option("-block", "L", Command::number<u64>(options.block),
                 "Squarings between the Gerbicz check's products");
  command.job_options(options.run, "-d,-device");
  command.parse();
  if (prp.has_value() == lucas_lehmer.has_value()) {
    throw input_error("name one test, with -prp P or -ll P");
  }
  const u64 exponent = prp ? *prp : *lucas_lehmer;
  options.method = prp ? Method::prp : Method::lucas_lehmer;
  options.folder = folder.empty() ? "." : folder;

  const mersenne::Result result = mersenne::test(exponent, options);
  if (!result.prime) {
    command.report(
        result.device,
        {{"exponent", exponent},
         {"iteration", result.iteration},
         {"res64", hex(result.res64)},
         {"us_per_iteration", result.microseconds_per_iteration}},
        fmt::format("M{} at iteration {}: res64 {}, {:.1f} us an iteration\n", exponent,
                    result.iteration, hex(result.res64), result.microseconds_per_iteration));
    return;
  }
  // The savefiles go last: until the result is stored, they are the only record of the work.
  const Json object = result_object(exponent, options.method, result);
  append_to_file(options.folder / "results.txt", object.dump() + '\n');
  mersenne::remove_savefiles(exponent, options);
  command.report(result.device, object,
                 fmt::format("M{} is {}; res64 {}\n", exponent,
                             verdict(options.method, *result.prime), hex(result.res64)));
}

}  // namespace surewarp::cli
