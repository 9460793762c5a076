#include <algorithm>
#include <array>

#include "core/errors.hpp"
#include "core/job.hpp"
#include "core/os/memory.hpp"
#include "core/text.hpp"
#include "core/words.hpp"
#include "io/input.hpp"
#include "io/table/csv.hpp"
#include "separation/model/parameters.hpp"

namespace surewarp::separation {
namespace {

using Fields = std::vector<std::string_view>;
using Columns = std::array<u64, 3>;

/// Blanks part fields only where nothing else does.
char separator_of(std::string_view line) {
  for (const char separator : {';', '|', '\t', ','}) {
    if (line.find(separator) != std::string_view::npos) return separator;
  }
  return io::kBlankRuns;
}

std::optional<Columns> columns_in(const Fields& header) {
  constexpr std::array kNames{"l", "b", "r"};
  Columns columns{};
  for (u64 i = 0; i < columns.size(); ++i) {
    const auto named = [&](std::string_view field) { return to_lower(field) == kNames[i]; };
    if (std::ranges::count_if(header, named) != 1) return std::nullopt;
    columns[i] = static_cast<u64>(std::ranges::find_if(header, named) - header.begin());
  }
  return columns;
}

class StarReader {
 public:
  StarReader(const std::filesystem::path& path, const Options& options)
      : options_(&options), job_(options.run), input_(io::Input::open(path)) {
    input_.skip_byte_order_mark();
  }

  /// Lines above the count or the header, such as a title, are passed over.
  std::vector<Star> read() {
    while (const auto line = input_.read_line()) {
      const std::string_view text = trim(*line);
      const std::string_view header = text.starts_with('#') ? text.substr(1) : text;
      io::CsvReader csv(separator_of(header));
      const Fields& fields = csv.split(header);
      if (const auto columns = columns_in(fields)) {
        read_table(csv, *columns, fields.size());
        break;
      }
      const Fields words = split(text, " \t,;|\"");
      const auto is_number = [](auto word) { return parse_number<double>(word).has_value(); };
      if (words.empty() || !std::ranges::all_of(words, is_number)) continue;
      const auto count = parse_number<u64>(words.front());
      if (!count || words.size() == 3) {
        throw fault("a star list begins with the count of stars, or a header naming l, b and r");
      }
      read_counted(*count, {words.begin() + 1, words.end()});
      break;
    }
    if (stars_.empty()) throw input_error("{} holds no stars", input_.name());
    return std::move(stars_);
  }

 private:
  void read_table(io::CsvReader& csv, const Columns& columns, u64 width) {
    while (const auto line = next_data_line()) {
      const Fields& fields = csv.split(*line);
      if (fields.size() != width) {
        throw fault(fmt::format("the row has {}, but the table has {} columns",
                                counted(fields.size(), "cell"), width));
      }
      add({number(fields[columns[0]]), number(fields[columns[1]]), number(fields[columns[2]])});
    }
  }

  /// The original reads words, not lines, so a star may run over a line's end.
  void read_counted(u64 count, Fields words) {
    if (count > kMaxStars) throw fault(fmt::format("{} stars; the limit is {}", count, kMaxStars));
    std::array<double, 3> values{};
    for (u64 filled = 0;;) {
      for (const std::string_view word : words) {
        if (stars_.size() == count) {
          job_.warn(fmt::format("{}:{}: the count is {} stars, so the rest is ignored",
                                input_.name(), input_.line_number(), count));
          return;
        }
        values[filled++ % 3] = number(word);
        if (filled % 3 == 0) add({values[0], values[1], values[2]});
      }
      const auto line = next_data_line();
      if (!line) break;
      // Commas part the numbers only of a line of three; any others are decimal commas.
      words = split(*line, std::ranges::count(*line, ',') == 2 ? " \t,\"" : " \t;|\"");
      if (words.size() > 3 && words.size() % 3 != 0 && stars_.size() < count) {
        throw fault(fmt::format("{} numbers, where a star has l, b and r", words.size()));
      }
    }
    if (stars_.size() < count) {
      throw input_error("{} ends after {} of its {} stars", input_.name(), stars_.size(), count);
    }
  }

  std::optional<std::string_view> next_data_line() {
    while (const auto line = input_.read_line()) {
      const u64 first = line->find_first_not_of(" \t,;|\"");
      // A comment has a blank after its #, which a spreadsheet's #N/A has not.
      if (first != std::string_view::npos && trim(line->substr(first, 2)) != "#") return line;
    }
    return std::nullopt;
  }

  [[nodiscard]] double number(std::string_view word) const {
    if (const auto value = parse_number<double>(word)) return *value;
    if (word.empty()) throw fault("the cell is empty; fill it in, or remove the row");
    const bool has_comma = word.find(',') != std::string_view::npos;
    throw fault(quote(word) + " is not a number" + (has_comma ? "; use a decimal point" : ""));
  }

  void add(const Star& star) {
    constexpr u64 kStarsBetweenChecks = u64{1} << 20;
    if (const std::string why = fault_of(star, *options_); !why.empty()) throw fault(why);
    if (stars_.size() == kMaxStars) throw fault(fmt::format("the limit is {} stars", kMaxStars));
    stars_.push_back(star);
    if (stars_.size() % kStarsBetweenChecks != 0) return;
    job_.progress("reading stars", stars_.size(), 0);
    require_host_memory(2 * stars_.size() * sizeof(Star), "reading " + input_.name());
  }

  [[nodiscard]] Error fault(std::string_view what) const {
    return input_error("{}:{}: {}", input_.name(), input_.line_number(), what);
  }

  const Options* options_;
  Job job_;
  io::Input input_;
  std::vector<Star> stars_;
};

}  // namespace

std::vector<Star> read_stars(const std::filesystem::path& path, const Options& options,
                             const StarTable& /*table*/) {
  return StarReader(path, options).read();
}

}  // namespace surewarp::separation
