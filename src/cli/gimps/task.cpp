#include "cli/gimps/task.hpp"

#include <algorithm>

#include "core/errors.hpp"
#include "core/text.hpp"

namespace surewarp::cli::gimps {
namespace {

template <class Number>
Number number(std::string_view text, std::string_view what) {
  const auto value = parse_number<Number>(trim(text));
  if (!value) throw input_error("{} is not a valid {}", quote(text), what);
  return *value;
}

/// The comma-separated fields after the sign, taken from the left.
class Fields {
 public:
  explicit Fields(std::string_view text) : rest_(trim(text)) {}

  [[nodiscard]] bool empty() const { return rest_.empty(); }
  [[nodiscard]] std::string_view peek() const { return trim(rest_.substr(0, rest_.find(','))); }
  [[nodiscard]] bool one_left() const { return rest_.find(',') == std::string_view::npos; }

  std::string_view take(std::string_view what) {
    if (empty()) throw input_error("the {} is missing", what);
    const std::string_view field = peek();
    rest_ = one_left() ? std::string_view() : trim(rest_.substr(rest_.find(',') + 1));
    return field;
  }

  template <class Number>
  Number take_number(std::string_view what) {
    return number<Number>(take(what), what);
  }

  /// Drops up to `count` numbers that have no bearing on the work.
  void skip_numbers(int count) {
    for (; count > 0 && !empty(); --count) take_number<double>("number");
  }

 private:
  std::string_view rest_;
};

/// "B1=a,B2=b".
void read_bounds(std::string_view text, Task& task) {
  for (const std::string_view setting : split(text, ",")) {
    const auto sign = setting.find('=');
    const std::string name = to_lower(trim(setting.substr(0, sign)));
    if (name != "b1" && name != "b2") throw input_error("{} is not B1= or B2=", quote(setting));
    (name == "b1" ? task.b1 : task.b2) = number<u64>(setting.substr(sign + 1), "bound");
  }
}

void read_assignment_id(Fields& fields, Task& task) {
  const std::string id = to_lower(fields.peek());
  const bool real =
      id.size() == 32 && id.find_first_not_of("0123456789abcdef") == std::string::npos;
  if (real) task.assignment_id = fields.peek();
  if (real || id == "n/a" || id == "0") fields.take("assignment id");
}

/// "1,2,p,-1" for 1 * 2^p - 1, or p alone as people type it.
u64 read_number_to_test(Fields& fields) {
  if (fields.one_left()) return fields.take_number<u64>("exponent");
  const bool base_2 = fields.take("k") == "1" && fields.take("base") == "2";
  const u64 exponent = base_2 ? fields.take_number<u64>("exponent") : 0;
  if (!base_2 || fields.take("c") != "-1") {
    throw input_error("only Mersenne numbers, written 1,2,P,-1, can be tested");
  }
  return exponent;
}

void read_prp(Fields& fields, std::string_view line, Task& task) {
  fields.skip_numbers(1);
  const std::string_view saved = fields.peek();
  const bool wants_p_minus_1 =
      !fields.empty() && fields.take_number<double>("count of tests saved") > 0;
  // Below this the test takes a moment, and P-1 may find all the factors at once.
  constexpr u64 kWorthFactoring = 10'000;
  if (wants_p_minus_1 && task.exponent > kWorthFactoring) {
    task.kind = Task::Kind::p_minus_1;
    const u64 at = saved.data() - line.data();
    task.line_after = fmt::format("{}0{}", line.substr(0, at), line.substr(at + saved.size()));
  }
  if (fields.empty()) return;
  const u64 base = fields.take_number<u64>("PRP base");
  const u64 type = fields.take_number<u64>("residue type");
  const bool cofactor = !task.known_factors.empty();
  if ((base != 0 && base != 3) || (type != 0 && type != 5 && (type != 1 || cofactor))) {
    throw input_error("only base 3 with residue type 1, or 5 for a cofactor, can be run");
  }
}

}  // namespace

std::optional<Task> parse_work_line(std::string_view line) {
  std::string_view text = trim(line.substr(0, line.find('#')));
  if (text.empty()) return std::nullopt;
  Task task;
  if (const auto end = text.find(';'); end != std::string_view::npos) {
    read_bounds(text.substr(0, end), task);
    text.remove_prefix(end + 1);
  }
  if (const auto open = text.find('"'); open != std::string_view::npos) {
    if (!text.ends_with('"') || open + 1 == text.size()) throw input_error("a quote is not closed");
    const auto factors = split(text.substr(open), "\", ");
    task.known_factors.assign(factors.begin(), factors.end());
    text = text.substr(0, open);
  }
  const auto sign = std::min(text.find('='), text.size());
  const std::string key = to_lower(trim(text.substr(0, sign)));
  Fields fields(text.substr(std::min(sign + 1, text.size())));
  read_assignment_id(fields, task);

  using enum Task::Kind;
  if (key == "factor" || key == "ecm" || key == "ecm2") return Task{.kind = another_programs};
  if (key == "test" || key == "doublecheck") {
    task.kind = lucas_lehmer;
    task.exponent = fields.take_number<u64>("exponent");
    fields.skip_numbers(2);
  } else if (key == "prp" || key == "prpdc") {
    task.exponent = read_number_to_test(fields);
    read_prp(fields, line, task);
  } else if (key == "pfactor" || key == "pminus1") {
    task.kind = p_minus_1;
    task.exponent = read_number_to_test(fields);
    if (key == "pminus1") {
      task.b1 = fields.take_number<u64>("B1");
      task.b2 = fields.take_number<u64>("B2");
    }
    fields.skip_numbers(2);
  } else if (key == "cert") {
    task.kind = certificate;
    task.exponent = read_number_to_test(fields);
    task.squarings = fields.take_number<u64>("number of squarings");
  } else {
    throw input_error(
        "{} is not a kind of work; lines start with PRP=, Test=, Pfactor= and the like",
        quote(text.substr(0, sign)));
  }
  if (!fields.empty()) throw input_error("{} is one field too many", quote(fields.peek()));
  return task;
}

bool fulfils(const Task& done, const Task& wanted) {
  if (done.exponent != wanted.exponent ||
      !std::ranges::is_permutation(done.known_factors, wanted.known_factors)) {
    return false;
  }
  // A PRP line may have come to want P-1 first, for which it is too late.
  if (done.kind == Task::Kind::prp) return wanted.kind == done.kind || !wanted.line_after.empty();
  return done.kind == wanted.kind && done.squarings == wanted.squarings &&
         done.line_after.empty() == wanted.line_after.empty() &&
         (!wanted.b1 || wanted.b1 == done.b1) && (!wanted.b2 || wanted.b2 == done.b2);
}

std::string short_work_line(const Task& task) {
  using enum Task::Kind;
  if (task.kind == p_minus_1)
    return fmt::format("B1={};Pfactor={}", task.b1.value(), task.exponent);
  if (task.kind == certificate)
    return fmt::format("Cert=1,2,{},-1,{}", task.exponent, task.squarings);
  return fmt::format("{}={}", task.kind == prp ? "PRP" : "Test", task.exponent);
}

}  // namespace surewarp::cli::gimps
