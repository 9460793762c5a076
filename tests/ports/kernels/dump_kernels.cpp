// Writes the portable programs as a card's compiler would get them, for scripts/kernel_report.py.
//
//   dump_kernels FOLDER UNITS UNIT_KIB GROUP_KIB chosen|candidates EXPONENT...

#include <fmt/format.h>

#include <iostream>

#include "core/os/file.hpp"
#include "mersenne/fft/kernels/rates.cl.hpp"
#include "mersenne/fft/shape_choice.hpp"
#include "mersenne/fft/sources.hpp"
#include "mersenne/fft/transform.hpp"
#include "separation/engines/engine.hpp"

namespace surewarp {
namespace {

using mersenne::ArithmeticKind;

/// The name of each text, so that one which several shapes share is compiled once.
using Programs = std::map<std::string, std::string>;

void add_transform(Programs& programs, const mersenne::Shape& shape, u64 exponent, u64 rank,
                   const compute::Limits& limits) {
  const auto add = [&](const compute::Source& source, std::string_view part) {
    programs.emplace(compute::full_text(source),
                     fmt::format("{} {} #{} {} {}", shape.is_integer() ? "integer" : "fp64",
                                 exponent, rank, shape.name(), part));
  };
  const auto sources = transform_sources(shape, exponent, false, limits);
  add(sources[0], "columns");
  add(transform_sources(shape, exponent, true, limits)[0], "columns with checksums");
  add(sources[1], "rows");
  add(mersenne::spectra_source(sources[1]), "spectra");  // with the kernels of rows
  if (shape.pieces > 1) add(sources.at(2), "split");
}

void dump(const std::vector<std::string>& arguments) {
  const auto number = [&](u64 i) { return static_cast<u32>(std::stoul(arguments.at(i))); };
  const compute::Limits limits{.local_bytes = 1024 * number(3),
                               .group_size = 256,
                               .units = number(1),
                               .unit_local_bytes = 1024 * number(2)};
  Programs programs{
      {compute::full_text(separation::kernel_source(separation::Precision::exact)), "separation"},
      {compute::full_text(separation::kernel_source(separation::Precision::rough)),
       "separation-rough"},
      {compute::full_text({std::string(embedded::kRates), {{"THREADS", 128}}}), "rates"}};
  for (u64 i = 5; i < arguments.size(); ++i) {
    for (const ArithmeticKind kind : {ArithmeticKind::fp64, ArithmeticKind::integer}) {
      std::vector shapes{choose_shape(kind, number(i), 0, limits).value()};
      if (arguments[4] == "candidates") shapes = candidate_shapes(shapes[0], number(i), 0, limits);
      for (u64 rank = 0; rank < shapes.size(); ++rank) {
        add_transform(programs, shapes[rank], number(i), rank + 1, limits);
      }
    }
  }
  for (const auto& [text, name] : programs) write_file(arguments[0] + "/" + name + ".cl", text);
}

}  // namespace
}  // namespace surewarp

int main(int count, char** arguments) try {
  surewarp::dump({arguments + 1, arguments + count});
} catch (const std::exception& error) {
  std::cerr << "dump_kernels: " << error.what() << '\n';
  return 1;
}
