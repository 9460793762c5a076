// The cells of a text table of stars, whose columns _catalogues.py chooses and converts.

#include <algorithm>

#include "call.hpp"
#include "io/table/cells.hpp"
#include "io/table/rows.hpp"

namespace surewarp::python {
namespace {

struct ColumnOfText {
  std::vector<std::string> titles;
  std::vector<std::string> cells;
  std::vector<u64> lines;
};

/// Only to tell the header from the lines above it.
io::Columns sky_columns(const io::Row& row) {
  io::Columns found;
  for (const char* words : {"l glon ra raj radeg", "b glat de dej dedeg dec decj"}) {
    const auto cell = std::ranges::find_if(row.cells, [&](const std::string& title) {
      const std::string plain = io::words_of(to_lower(title));
      return io::is_among(plain.substr(0, plain.find(' ')), words);
    });
    if (cell == row.cells.end()) return {};
    found.push_back(cell - row.cells.begin());
  }
  return found;
}

/// The titles, which are empty without a header; and the cells of any `column`, with their lines.
nb::object star_text(Call& call) {
  const auto file = call.get<path>("stars");
  const auto column = call.optional<u64>("column");
  const io::TableRules rules{.separator = call.separator(),
                             .header = call.optional<bool>("header"),
                             .comments = call.optional<bool>("comments"),
                             .columns = call.get<std::vector<std::string>>("columns"),
                             .column_count = 2,
                             .usual_columns = sky_columns};
  const RunOptions options = call.run_options();
  ColumnOfText text = call.run([&] {
    const Job job(options);
    io::Input input = io::Input::open(file, std::nullopt, job.threads());
    const io::Sample sample(input, "a table of stars", "name its `format`");
    io::Layout layout = io::find_layout(job, input, sample, rules);
    ColumnOfText read{layout.header, {}, {}};
    read.titles.resize(layout.width);
    io::TableReader rows(&job, std::move(input), std::move(layout));
    while (column && rows.next()) {
      job.poll();
      read.cells.emplace_back(*column < rows.cells().size() ? trim(rows.cells()[*column]) : "");
      read.lines.push_back(rows.line());
    }
    return read;
  });
  const auto strings = [](const std::vector<std::string>& all) {
    nb::list list;
    for (const std::string& each : all) {
      list.append(nb::steal(PyUnicode_DecodeUTF8(each.data(), std::ssize(each), "replace")));
    }
    return list;
  };
  return nb::make_tuple(strings(text.titles), strings(text.cells),
                        numpy_array(std::move(text.lines)));
}

}  // namespace

void bind_star_text(nb::module_& module) { define(module, "star_text", star_text); }

}  // namespace surewarp::python
