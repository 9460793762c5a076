#include "cli/gimps/results.hpp"

#include <fmt/chrono.h>

#include <ctime>
#include <map>
#include <nlohmann/json.hpp>

#include "cli/gimps/shared_file.hpp"
#include "core/os/process.hpp"

namespace surewarp::cli::gimps {
namespace {

using enum Task::Kind;

Json prp_fields(const Task& task, const mersenne::Result& result) {
  Json object{{"worktype", "PRP-3"},
              {"res64", fmt::format("{:016x}", result.res64)},
              {"res2048", result.res2048},
              {"residue-type", result.residue_type},
              {"errors", {{"gerbicz", result.errors}}}};
  if (!task.known_factors.empty()) object["known-factors"] = task.known_factors;
  if (result.proof) {
    object["proof"] = {{"version", 1},
                       {"power", result.proof->power},
                       {"hashsize", 64},
                       {"md5", result.proof->md5}};
  }
  return object;
}

Json p_minus_1_fields(const mersenne::Result& result) {
  Json object{
      {"status", result.factor.empty() ? "NF" : "F"}, {"worktype", "PM1"}, {"B1", result.plan.b1}};
  if (result.ran_stage_2) object["B2"] = result.plan.b2;
  if (!result.factor.empty()) object["factors"] = {result.factor};
  return object;
}

Json own_fields(const Task& task, const mersenne::Result& result) {
  if (task.kind == prp) return prp_fields(task, result);
  if (task.kind == p_minus_1) return p_minus_1_fields(result);
  Json object =
      task.kind == lucas_lehmer
          ? Json{{"worktype", "LL"}, {"res64", fmt::format("{:016x}", result.res64)}}
          : Json{{"worktype", "Cert"}, {"sha3-hash", result.sha3}, {"squarings", task.squarings}};
  object["shift-count"] = 0;
  object["error-code"] = "00000000";
  return object;
}

std::string one_line(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// The fields in which two results of the same work agree.
std::string identity_of_result(const std::string& line) {
  const Json result = Json::parse(line, nullptr, false);
  std::string identity;
  for (const char* key : {"exponent", "worktype", "status", "res64", "residue-type",
                          "known-factors", "B1", "B2", "factors", "sha3-hash", "aid", "proof"}) {
    identity += (result.contains(key) ? one_line(result.at(key)) : "") + ' ';
  }
  return identity;
}

/// From the text as we write it, since parsing every result would slow each start.
std::size_t hash_of_assignment(std::string_view line) {
  const auto hash_of = [&](std::string_view key) {
    const std::string_view field = line.substr(std::min(line.find(key), line.size()));
    return std::hash<std::string_view>()(field.substr(0, field.find(',')));
  };
  return 3 * hash_of(R"("exponent":)") + hash_of(R"("aid":)");
}

/// PRPLL's name for the first. Its integer kinds are named after primes that we do not use.
const char* fft_type(const mersenne::Result& result) {
  if (!result.arithmetic) return "GMP";
  return result.arithmetic == mersenne::ArithmeticKind::fp64 ? "FP64" : "NTT";
}

}  // namespace

Json result_object(const Settings& settings, const Task& task, const mersenne::Result& result) {
  Json object{{"exponent", task.exponent}};
  if (result.prime) object["status"] = *result.prime ? "P" : "C";
  object.update(own_fields(task, result));
  object["fft-type"] = fft_type(result);
  object["fft-length"] = result.transform_words;
  object["program"] = {{"name", "surewarp"}, {"version", version()}};
  if (settings.prpll_layout) {
    const std::map<std::string_view, int> primenet_ports{
        {"Windows", 4}, {"Linux", 8}, {"macOS", 10}};
    object["program"]["port"] = primenet_ports.at(system_name());
    object["program"]["os"] = {{"os", system_name()}};
  }
  for (const auto& [key, value] : {std::pair{"user", settings.user},
                                   {"computer", settings.computer},
                                   {"aid", task.assignment_id},
                                   {"uid", settings.uid}}) {
    if (!value.empty()) object[key] = value;
  }
  object["timestamp"] = fmt::format("{:%Y-%m-%d %H:%M:%S}", fmt::gmtime(std::time(nullptr)));
  return object;
}

std::string result_sentence(const Task& task, const mersenne::Result& result) {
  if (task.kind == certificate)
    return fmt::format("M{}: the certificate is {}", task.exponent, result.sha3);
  if (task.kind == p_minus_1) {
    return result.factor.empty()
               ? fmt::format("M{}: P-1 found no factor", task.exponent)
               : fmt::format("M{} has the factor {}", task.exponent, result.factor);
  }
  const char* prime = task.kind == prp ? "a probable prime" : "prime";
  return fmt::format("{}M{} is {}; res64 {:016x}",
                     task.known_factors.empty() ? "" : "The cofactor of ", task.exponent,
                     result.prime == true ? prime : "composite", result.res64);
}

const char* arithmetic_name(const mersenne::Result& result) {
  if (!result.arithmetic) return "gmp";
  return result.arithmetic == mersenne::ArithmeticKind::fp64 ? "fp64" : "integer";
}

void ResultsFile::index_lines(const InputFile& file) {
  const FileVersion version = file.version().value();
  if (version == indexed_) return;
  const bool has_grown = version.inode == indexed_.inode && version.bytes > indexed_.bytes;
  if (!has_grown) places_.clear();
  std::string chunk;
  for (u64 offset = has_grown ? indexed_.bytes : 0; offset < version.bytes;) {
    chunk.resize(std::min<u64>(version.bytes - offset, kMiB / 4));
    file.read_at(offset, chunk);
    // A line that the chunk cuts is left for the next one.
    const auto last_end = chunk.rfind('\n');
    if (last_end != kNotFound) chunk.resize(last_end + 1);
    for (const std::string_view line : split(chunk, "\n")) {
      const u64 start = line.data() - chunk.data();
      places_.emplace(hash_of_assignment(line), Place{offset + start, line.size()});
    }
    offset += chunk.size();
  }
  indexed_ = version;
}

bool ResultsFile::has(const std::string& line) {
  if (!file_version(path_)) return false;
  const InputFile file(path_);
  index_lines(file);
  const auto [begin, end] = places_.equal_range(hash_of_assignment(line));
  return std::any_of(begin, end, [&](const auto& candidate) {
    std::string filed(candidate.second.length, '\0');
    file.read_at(candidate.second.offset, filed);
    return identity_of_result(filed) == identity_of_result(line);
  });
}

void ResultsFile::add(const Job& job, const Json& object) {
  const std::string line = one_line(object);
  const auto lock = lock_shared_file(job, path_);
  if (has(line)) {
    job.notice(fmt::format("{} has this result already", path_.string()));
  } else {
    append_line(path_, line);
  }
}

}  // namespace surewarp::cli::gimps
