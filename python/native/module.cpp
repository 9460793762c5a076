#include <nanobind/stl/string_view.h>

#include "call.hpp"

namespace surewarp::python {
namespace {

nb::object cards(Call& call) {
  nb::list found;
  for (const Card& card : list_cards(call.run(take_inventory))) {
    found.append(nb::make_tuple(card.info.name, card.info.memory_bytes, card.info.fp64));
  }
  return found;
}

}  // namespace
}  // namespace surewarp::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace surewarp::python;
  nb::set_leak_warnings(false);  // what a daemon thread holds at exit is no leak
  module.attr("version") = surewarp::version();
  define(module, "cards", cards);
  bind_components(module);
  bind_index(module);
  bind_mersenne(module);
  bind_posterior(module);
  bind_program(module);
  bind_scan(module);
  bind_separation(module);
  bind_star_text(module);
  bind_tables(module);
}
