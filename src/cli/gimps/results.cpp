#include "cli/gimps/results.hpp"

#include <fmt/chrono.h>

#include <ctime>
#include <nlohmann/json.hpp>

#include "cli/gimps/shared_file.hpp"

namespace surewarp::cli::gimps {
namespace {

using enum Task::Kind;

Json prp_fields(const Task& task, const mersenne::Result& result) {
  Json object{{"worktype", "PRP-3"},
              {"res64", fmt::format("{:016x}", result.res64)},
              {"res2048", result.res2048},
              {"residue-type", task.known_factors.empty() ? 1 : 5},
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

Json p_minus_1_fields(const Task& task, const mersenne::Result& result) {
  Json object{
      {"status", result.factor.empty() ? "NF" : "F"}, {"worktype", "PM1"}, {"B1", task.b1.value()}};
  if (result.ran_stage_2) object["B2"] = task.b2.value();
  if (!result.factor.empty()) object["factors"] = {result.factor};
  return object;
}

Json own_fields(const Task& task, const mersenne::Result& result) {
  if (task.kind == prp) return prp_fields(task, result);
  if (task.kind == p_minus_1) return p_minus_1_fields(task, result);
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
std::string identity_of_result(const Json& result) {
  std::string identity;
  for (const char* key : {"exponent", "worktype", "status", "res64", "known-factors", "B1", "B2",
                          "factors", "sha3-hash", "aid", "proof"}) {
    identity += (result.contains(key) ? one_line(result.at(key)) : "") + ' ';
  }
  return identity;
}

}  // namespace

Json result_object(const Settings& settings, const Task& task, const mersenne::Result& result) {
  Json object{{"exponent", task.exponent}};
  if (result.prime) object["status"] = *result.prime ? "P" : "C";
  object.update(own_fields(task, result));
  object["fft-length"] = result.transform_words;
  object["program"] = {{"name", "surewarp"}, {"version", version()}};
  if (settings.prpll_layout) {
    constexpr int kLinux64 = 8;
    object["fft-type"] = result.transform_words > 0 ? "FP64" : "GMP";
    object["program"]["port"] = kLinux64;
    object["program"]["os"] = {{"os", "Linux"}};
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

void ResultsFile::add(const Job& job, const Json& object) {
  const SharedFile file(job, path_);
  if (file.version() != known_version_) {
    known_results_.clear();
    for (const std::string& line : file.lines()) {
      known_results_.insert(identity_of_result(Json::parse(line, nullptr, false)));
    }
  }
  const std::string identity = identity_of_result(object);
  if (known_results_.contains(identity)) {
    job.notice(fmt::format("{} has this result already", path_.string()));
  } else {
    file.append(one_line(object));
    known_results_.insert(identity);
  }
  known_version_ = file.version();
}

}  // namespace surewarp::cli::gimps
