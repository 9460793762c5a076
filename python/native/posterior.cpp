// What _prior.py and _nuts.py do at every step. Each array has a row for each chain.

#include <nanobind/stl/array.h>

#include "call.hpp"
#include "drift.hpp"

namespace surewarp::python {
namespace {

template <class T>
using Rows = nb::ndarray<T, nb::ndim<2>, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<T> row_of(const Rows<T>& rows, u64 row) {
  return {rows.data() + row * rows.shape(1), rows.shape(1)};
}

/// Joins the rows that `make(row)` gives.
template <class Make>
nb::object stack_rows(u64 count, u64 width, Make make) {
  std::vector<double> all;
  all.reserve(count * width);
  for (u64 row = 0; row < count; ++row) std::ranges::copy(make(row), std::back_inserter(all));
  return numpy_array(std::move(all)).attr("reshape")(count, width);
}

nb::object sets_at(const Coordinates& self, const Rows<const double>& points,
                   const Rows<const bool>& mirrored) {
  return stack_rows(points.shape(0), self.fixed.size(), [&](u64 row) {
    return self.set_at(row_of(points, row), row_of(mirrored, row));
  });
}

/// The last column has the log of the prior.
nb::object gradients_at(const Coordinates& self, const Rows<const double>& points,
                        const Rows<const bool>& mirrored, const Rows<const double>& by_sets) {
  std::vector<double> values(self.free.size() + 1);
  return stack_rows(points.shape(0), values.size(), [&](u64 row) {
    values.back() =
        self.log_prior(row_of(points, row), row_of(mirrored, row), row_of(by_sets, row), values);
    return std::span(values);
  });
}

void drift_in_place(const Coordinates& self, const Rows<const double>& covariance,
                    const Rows<const double>& times, const Rows<double>& points,
                    const Rows<double>& momenta) {
  for (u64 row = 0; row < points.shape(0); ++row) {
    drift(self, {covariance.data(), covariance.size()}, times(row, 0), row_of(points, row),
          row_of(momenta, row));
  }
}

void add_wall(Coordinates& self, double constant, const std::vector<double>& linear,
              const std::vector<double>& square) {
  Wall& wall = self.walls.emplace_back(Wall{constant, {}});
  for (u64 place = 0; place < linear.size(); ++place) {
    if (linear[place] != 0 || square[place] != 0)
      wall.terms.push_back({place, linear[place], square[place]});
  }
}

}  // namespace

void bind_posterior(nb::module_& module) {
  using Axes = decltype(StreamChart::axes);
  nb::class_<Coordinates>(module, "Coordinates")
      .def("__init__",
           [](Coordinates* self, std::vector<double> fixed, std::vector<u64> free) {
             new (self) Coordinates{std::move(fixed), std::move(free), {}, {}};
           })
      .def("add_stream",
           [](Coordinates& self, u64 mu, bool moves, bool turns, bool widens, Pair start,
              Pair widening, const Axes& axes) {
             self.streams.push_back({mu, moves, turns, widens, start, widening, axes});
           })
      .def("add_wall", add_wall)
      .def("sets", sets_at)
      .def("gradients", gradients_at)
      .def("drift", drift_in_place, nb::arg(), nb::arg(), nb::arg().noconvert(),
           nb::arg().noconvert())
      .attr("toward_foot") = Coordinates::kTowardFoot;
}

}  // namespace surewarp::python
