#include "cli/separation/python_lines.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "io/foreign_formats.hpp"
#include "io/table/cells.hpp"

namespace surewarp::cli {
namespace {

std::string python_string(std::string_view text) {
  std::string literal;
  for (const char letter : text) {
    if (letter == '"' || letter == '\\') literal += '\\';
    literal += letter;
  }
  return '"' + escape_controls(literal, "") + '"';
}

/// Whether the titles are those of a catalogue that needs converting, or the text is IPAC's or
/// CDS's.
bool needs_astropy(std::string_view head) {
  if (head.starts_with('\\') || head.find("Byte-by-byte Description") != kNotFound) return true;
  const std::string lower = to_lower(head);
  const std::vector<std::string_view> words = split(lower, " \t\r\n,;|\"'#[]()");
  const auto has = [&](const char* titles) {
    return std::ranges::any_of(words, [&](auto word) { return io::is_among(word, titles); });
  };
  const bool is_galactic = has("l glon") && has("b glat");
  const bool is_equatorial = has("ra raj2000 _raj2000 ra_icrs ra_deg radeg") &&
                             has("dec dej2000 _dej2000 decj2000 de_icrs dec_deg dedeg");
  return is_galactic ? has("g g0 gmag g_mag dered_g psfmag_g") : is_equatorial;
}

/// What Python's `Model` takes for the stars; nothing if Python would do no better.
std::string stars_in_python(const std::string& path, bool has_named_columns) {
  std::error_code absent;
  if (!std::filesystem::is_regular_file(path, absent) || path == "-") return {};
  io::Input input = io::Input::open(path);
  const std::string name = python_string(path);
  const auto format = io::foreign_format(input);
  if (!format) return !has_named_columns && needs_astropy(input.peek(8 * kKiB)) ? name : "";
  const auto is = [&](const char* word) { return format->name.find(word) != kNotFound; };
  if (is(".npy")) return fmt::format("numpy.load({})", name);
  return std::ranges::any_of(std::array{"FITS", "VOTable", "HDF5", "Parquet"}, is) ? name : "";
}

}  // namespace

std::string python_lines(const SeparationArguments& arguments) {
  std::string stars;
  try {
    stars = stars_in_python(arguments.stars_path, !arguments.star_table.columns.empty());
  } catch (const Error&) {  // a damaged file, of which the caller's error tells
    return {};
  }
  if (stars.empty()) return {};
  std::vector words{python_string(arguments.unit_path), stars};
  if (arguments.options.modified_fit) words.emplace_back("modified_fit=True");
  if (arguments.options.broken_power_law) words.emplace_back("broken_power_law=True");
  if (arguments.version) words.push_back("version=" + python_string(arguments.version_name));
  if (arguments.cut) words.emplace_back("cut=True");
  return fmt::format(R"(This catalogue is for the Python package (pip install 'surewarp[astro]'):
    import numpy
    from surewarp.separation import Model
    model = Model({})
    print(model.fit())
To save its stars for this command:
    numpy.savetxt("stars-lbr.csv", model.stars, delimiter=",", header="l,b,r", comments=""))",
                     fmt::join(words, ", "));
}

}  // namespace surewarp::cli
