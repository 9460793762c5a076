// The form that the project's server sent: `key: values` lines in a fixed order.

#include <algorithm>
#include <array>

#include "core/errors.hpp"
#include "core/text.hpp"
#include "separation/files/forms.hpp"
#include "separation/model/parameters.hpp"

namespace surewarp::separation {
namespace {

struct Entry {
  u64 line = 0;
  std::string key;  // in lower case, without its [...]
  std::string_view text;
};

/// The entries from the first that a file can begin with; a title may stand above it.
std::vector<Entry> entries_of(std::string_view text) {
  std::vector<Entry> entries;
  for (u64 number = 1; !text.empty(); ++number) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    line = trim(line.substr(0, line.find('#')));
    std::string key = to_lower(trim(line.substr(0, line.find_first_of("[:"))));
    const bool begins =
        (key == "parameters_version" || key == "number_parameters" || key == "background_weight") &&
        line.find(':') != std::string_view::npos;
    if (begins || (!entries.empty() && !line.empty())) {
      entries.push_back({number, std::move(key), line});
    }
  }
  return entries;
}

class Reader {
 public:
  explicit Reader(const ParameterFile& file) : name_(file.name), entries_(entries_of(file.text)) {}

  [[nodiscard]] bool at(std::string_view key) const {
    return next_ < entries_.size() && entries_[next_].key == key;
  }

  /// The next entry, which must have this key and `count` values, or more if `open_ended`.
  std::vector<double> numbers(std::string_view key, u64 count, bool open_ended = false) {
    if (next_ == entries_.size()) throw input_error("{} ends before its {} line", name_, key);
    const Entry& entry = entries_[next_++];
    const u64 colon = entry.text.find(':');
    if (entry.key != key || colon == std::string_view::npos) {
      throw fault(fmt::format("expected \"{}:\" here, not {}", key, quote(entry.text)));
    }
    std::vector<double> values;
    for (const std::string_view word : split(entry.text.substr(colon + 1), ",; \t")) {
      const auto value = parse_number<double>(word);
      if (!value || !std::isfinite(*value)) throw fault(quote(word) + " is not a number");
      values.push_back(*value);
    }
    // An array says how long it is, which tells extra entries from decimal commas.
    const bool declared = entry.text.find(fmt::format("[{}]", values.size())) < colon;
    if (values.size() < count || (values.size() > count && !(open_ended && declared))) {
      throw fault(fmt::format("{} has {} values, not {}", key, values.size(), count));
    }
    return values;
  }

  double number(std::string_view key) { return numbers(key, 1).front(); }

  [[nodiscard]] u32 whole(double value) const {
    if (const auto count = as_count(value)) return *count;
    throw fault(fmt::format("{} is not a whole number from 0 up", value));
  }

  /// A fault of the entry last read.
  [[nodiscard]] Error fault(std::string_view what) const {
    return input_error("{}:{}: {}", name_, entries_[next_ - 1].line, what);
  }

  void warn_of_rest(const Job& job) const {
    if (next_ == entries_.size()) return;
    job.warn(fmt::format("{}:{}: the lines from here on are ignored; see number_cuts", name_,
                         entries_[next_].line));
  }

 private:
  std::string name_;
  std::vector<Entry> entries_;
  u64 next_ = 0;
};

SearchRange read_weight_range(Reader& in, const std::string& key, std::string_view switch_key) {
  in.number(key + "_step");
  return {in.number(key + "_min"), in.number(key + "_max"), in.number(switch_key) != 0};
}

std::vector<SearchRange> read_ranges(Reader& in, const std::string& owner, u64 count,
                                     bool open_ended) {
  in.numbers(owner + "_step", count, open_ended);
  const std::vector<double> min = in.numbers(owner + "_min", count, open_ended);
  const std::vector<double> max = in.numbers(owner + "_max", count, open_ended);
  const std::vector<double> optimize = in.numbers("optimize_parameter", count, open_ended);
  std::vector<SearchRange> ranges(count);
  for (u64 i = 0; i < count; ++i) ranges[i] = {min[i], max[i], optimize[i] != 0};
  return ranges;
}

void read_stream(Reader& in, WorkUnit& unit) {
  const double epsilon = in.number("stream_weight");
  unit.ranges.push_back(read_weight_range(in, "stream_weight", "optimize_weight"));
  const std::vector<double> p = in.numbers("stream_parameters", 5);
  unit.streams.push_back({epsilon, p[0], p[1], p[2], p[3], p[4]});
  std::ranges::copy(read_ranges(in, "stream", 5, false), std::back_inserter(unit.ranges));
}

Area read_area(Reader& in, const std::string& suffix) {
  const auto axis = [&](const std::string& key) {
    const std::vector<double> values = in.numbers(key + suffix, 3);
    const u32 steps = in.whole(values[2]);
    if (steps == 0 || steps % 2 != 0) throw in.fault("the step count must be even and not 0");
    return Axis{values[0], values[1], steps};
  };
  return {axis("r"), axis("mu"), axis("nu")};
}

}  // namespace

bool is_legacy_form(const ParameterFile& file) { return !entries_of(file.text).empty(); }

WorkUnit read_legacy_form(const Job& job, const ParameterFile& file, const ReadOptions& options) {
  Reader in(file);
  WorkUnit unit;
  if (in.at("parameters_version")) in.number("parameters_version");
  in.number("number_parameters");
  const double epsilon = in.number("background_weight");
  const bool old_form = in.at("background_parameters");
  const SearchRange weight_range =
      old_form ? SearchRange{}
               : read_weight_range(in, "background_weight", "optimize_background_weight");
  unit.version = version_of(job, file, old_form, options.version);
  const std::vector<double> p = in.numbers("background_parameters", 4, true);
  unit.background = {
      .epsilon = epsilon, .q = p[1], .r0 = p[2], .inner_power = p[0], .outer_power = p[3]};
  const std::vector<SearchRange> ranges = read_ranges(in, "background", 4, true);
  unit.ranges = unit.version == Version::v1_46 ? std::vector{weight_range, ranges[1]}
                                               : std::vector{ranges[1], ranges[2]};

  for (u32 left = in.whole(in.numbers("number_streams", 2).front()); left > 0; --left) {
    read_stream(in, unit);
  }
  unit.convolve = in.whole(in.number("convolve"));
  if (in.number("sgr_coordinates") != 0) {
    throw in.fault("sgr_coordinates must be 0: the model has only stripe coordinates");
  }
  if (in.at("aux_bg_profile")) in.number("aux_bg_profile");
  unit.wedge = in.whole(in.number("wedge"));
  unit.areas.push_back(read_area(in, ""));
  for (u32 left = in.whole(in.number("number_cuts")); left > 0; --left) {
    unit.areas.push_back(read_area(in, "_cut"));
  }
  in.warn_of_rest(job);
  return unit;
}

}  // namespace surewarp::separation
