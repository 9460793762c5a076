// Tensors in the memory of each device, held to the checked scan of each line alone.

#include <fmt/format.h>

#include <numeric>
#include <random>

#include "core/os/file.hpp"
#include "scan/gpu/scan.hpp"
#include "scan/tensors/lines.hpp"
#include "scan/values.hpp"

namespace surewarp::scan {
namespace {

using Shape = std::vector<u64>;

u64 count_of(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), u64{1}, std::multiplies());
}

/// A tensor with the memory around and between its elements.
struct Placed {
  Type type;
  Shape shape;
  std::vector<i64> strides;
  i64 first = 0;
  std::vector<u8> memory;

  /// Without `random` it is contiguous. With it, axes may be permuted, reversed and spread out.
  Placed(Type element, const Shape& sizes, std::mt19937_64* random = nullptr)
      : type(element), shape(sizes), strides(sizes.size()) {
    const auto rarely = [&] { return random != nullptr && (*random)() % 5 == 0; };
    std::vector<u64> order(shape.size());
    std::iota(order.rbegin(), order.rend(), 0);
    if (rarely()) std::ranges::shuffle(order, *random);
    first = rarely() ? 1 : 16;
    i64 room = 1;
    for (const u64 axis : order) {
      strides[axis] = rarely() ? room * 2 + (rarely() ? 1 : 0) : room;
      room = strides[axis] * static_cast<i64>(std::max<u64>(shape[axis], 1));
      if (rarely()) first += room + (strides[axis] = -strides[axis]);
    }
    memory.assign((room + 32) * size_of(type), 0xA5);
  }

  /// The bytes of the element with that index in the order of the axes.
  [[nodiscard]] u8* at(u64 index) {
    i64 place = first;
    for (u64 axis = shape.size(); axis-- > 0; index /= shape[axis]) {
      place += static_cast<i64>(index % shape[axis]) * strides[axis];
    }
    return &memory[place * size_of(type)];
  }

  void fill(const std::vector<Scalar>& elements) {
    for (u64 i = 0, count = count_of(shape); i < count; ++i) {
      std::memcpy(at(i), element_at({elements.data(), count, type}, i), size_of(type));
    }
  }

  [[nodiscard]] MutableTensor in(u8* copy) const {
    return {copy + first * size_of(type), type, shape, strides};
  }
};

/// Calls `visit` with each line's number and the flat indices of its elements.
template <class Visit>
void for_each_line(const Shape& shape, std::optional<int> axis, Visit visit) {
  const u64 length = axis ? shape[*axis] : count_of(shape);
  const u64 inner = axis ? count_of({shape.begin() + *axis + 1, shape.end()}) : 1;
  const u64 outer = axis ? count_of({shape.begin(), shape.begin() + *axis}) : 1;
  for (u64 line = 0; line < outer * inner; ++line) {
    std::vector<u64> indices(length);
    for (u64 i = 0; i < length; ++i)
      indices[i] = (line / inner * length + i) * inner + line % inner;
    visit(line, indices);
  }
}

class ScanLayouts : public OnAnyMemory {
 protected:
  /// The result, or the index of the overflow.
  using Ending = std::variant<std::optional<Number>, u64>;

  static Ending scan_line_by_line(Placed& input, Placed& output, std::optional<int> axis,
                                  Options options) {
    std::vector<std::vector<u64>> places;
    for_each_line(output.shape, axis, [&](u64, const auto& indices) { places.push_back(indices); });
    const bool reverse = std::exchange(options.reverse, false);
    options.verify = true;
    options.run = {.device = "cpu", .threads = 1};
    Ending ending;
    const u32 from = size_of(input.type);
    const u32 to = size_of(output.type);
    for_each_line(input.shape, axis, [&](u64 line, std::vector<u64> indices) {
      if (std::holds_alternative<u64>(ending)) return;
      if (reverse) std::ranges::reverse(indices);
      if (reverse) std::ranges::reverse(places[line]);
      std::vector<char> alone(indices.size() * from);
      std::vector<char> results(places[line].size() * to);
      for (u64 i = 0; i < indices.size(); ++i)
        std::memcpy(&alone[i * from], input.at(indices[i]), from);
      try {
        ending = scan_array({alone.data(), indices.size(), input.type},
                            {results.data(), places[line].size(), output.type}, options)
                     .total;
      } catch (const OverflowError& error) {
        ending = indices[error.index()];
      }
      for (u64 i = 0; i < places[line].size(); ++i)
        std::memcpy(output.at(places[line][i]), &results[i * to], to);
    });
    return ending;
  }

  void expect_as_alone(Placed input, Placed output, std::optional<int> axis, Options options) {
    SCOPED_TRACE(fmt::format("{} {} into {}, axis {}, operator {}", to_text(input.shape),
                             name_of(input.type), name_of(output.type), axis.value_or(-1),
                             static_cast<int>(options.op)));
    const auto from = upload(input.memory);
    const auto to = upload(output.memory);
    const Ending expected = scan_line_by_line(input, output, axis, options);
    options.run = {.device = "cpu", .threads = 3};
    Ending ending;
    try {
      ending = (gpu ? scan_device_tensor(input.in(from.data()), output.in(to.data()), axis, nullptr,
                                         options)
                    : scan_tensor(input.in(from.data()), output.in(to.data()), axis, options))
                   .total;
    } catch (const OverflowError& error) {
      ending = error.index();
    }
    if (count_of(input.shape) > 0) {
      EXPECT_TRUE(ending == expected);
    }
    EXPECT_TRUE(std::holds_alternative<u64>(expected) || download(to) == output.memory);
  }

  void expect_contiguous(const Shape& shape, int axis, Type type,
                         const Options& options = {.wrap = true}) {
    Placed input(type, shape);
    input.fill(elements_for(type, type, options.op, count_of(shape), shape[0]));
    expect_as_alone(input, {type, shape}, axis, options);
  }

  /// Sums along axis 0 with a grid that only far larger arrays would get.
  void expect_changed_launch(const Shape& shape, Type type, void (*change)(detail::TileGrid&)) {
    Placed input(type, shape);
    Placed output = input;
    input.fill(elements_for(type, type, Operator::sum, count_of(shape), 0));
    const auto on_card = upload(input.memory);
    const MutableTensor tensor = input.in(on_card.data());
    Launch launch(make_plan(type, type, {}), Lines::of(tensor, tensor, 0, {}, {}).piece);
    change(launch.grid);
    const auto state = upload(std::vector<u8>(launch.grid.state_bytes()));
    start_launch(launch, state.data(), nullptr);
    scan_line_by_line(input, output, 0, {});
    EXPECT_TRUE(download(on_card) == output.memory);
  }

  static Shape random_shape(std::mt19937_64& random) {
    constexpr std::array kSizes{1, 2, 2, 3, 4, 5, 8, 16, 17, 32, 33, 40, 64, 96, 128, 200, 700};
    for (;;) {
      Shape shape(1 + random() % 4);
      for (u64& size : shape) size = random() % 100 == 0 ? 0 : kSizes[random() % kSizes.size()];
      if (count_of(shape) < 20'000) return shape;
    }
  }
};

TEST_P(ScanLayouts, RandomShapesStridesAndTypes) {
  std::mt19937_64 random(1);
  for (int trial = 0; trial < 300 && !HasFailure(); ++trial) {
    const Type to = kTypes[random() % kTypes.size()].type;
    const Type from = random() % 2 == 0 ? to : kTypes[random() % (kTypes.size() - 2)].type;
    const auto operators = operators_for(to);
    const u64 form = random() % 4;
    Options options{.op = operators[random() % 3 == 0 ? 0 : random() % operators.size()],
                    .exclusive = form == 0,
                    .wrap = is_float(to) || random() % 3 > 0,
                    .reverse = random() % 4 == 0,
                    .include_initial = form == 1};
    if (random() % 3 == 0) options.initial = u64{1};
    Shape shape = random_shape(random);
    const auto axis =
        random() % 8 == 0 ? std::nullopt : std::optional<int>(random() % shape.size());
    Placed input(from, shape, &random);
    input.fill(elements_for(from, to, options.op, count_of(shape), trial));
    if (!axis && (options.include_initial || random() % 2 == 0)) shape = {count_of(shape)};
    if (options.include_initial) ++shape[axis.value_or(0)];
    expect_as_alone(input, {to, shape, &random}, axis, options);
  }
}

TEST_P(ScanLayouts, LinesOfEverySizeOfElementLieAlongAndAcross) {
  for (const Type type :
       {Type::int8, Type::bfloat16, Type::float32, Type::int64, Type::complex128}) {
    for (const Shape& shape :
         std::vector<Shape>{{3, 800}, {700, 40}, {700, 33}, {9000, 2}, {1500, 3}, {130, 136}}) {
      for (const int axis : {0, 1}) expect_contiguous(shape, axis, type);
    }
  }
}

TEST_P(ScanLayouts, ColumnsCrossUnitsAndGroups) {
  const u64 groups = on_real_gpu() ? 5 : 2;
  expect_contiguous({groups * kGroupSize<double> + 99, 2}, 0, Type::float64, {.exclusive = true});
  expect_contiguous({kGroupSize<double> + 99, 3}, 0, Type::int64, {.wrap = true, .reverse = true});
  expect_contiguous({3 * kUnitSize<float> + 99, 36}, 0, Type::float32);
  expect_contiguous({2, kUnitSize<Scalar> + 99, 40}, 1, Type::complex128,
                    {.op = Operator::product});
  expect_contiguous({2, kGroupSize<double> + kUnitSize<double> + 1}, 1, Type::float64);
  if (on_real_gpu()) expect_contiguous({kGroupSize<Scalar> + 99, 32}, 0, Type::complex128);
}

TEST_P(ScanLayouts, StripsOfColumnsShareARingOverSeveralLaunches) {
  if (!gpu) GTEST_SKIP() << "the CPU has no launches";
  expect_changed_launch({kUnitSize<double> + 500, 3, 25}, Type::float64,
                        [](detail::TileGrid& grid) {
                          grid.abreast = 2;
                          grid.ring = 1;
                          EXPECT_LT(grid.tickets_before_launch(2), grid.tiles());
                        });
}

TEST_P(ScanLayouts, TilesOfManyPanelsHandTheirPrefixesOn) {
  if (!gpu) GTEST_SKIP() << "the CPU has no tiles";
  const Shape shape{(on_real_gpu() ? kGroupSize<Scalar> : 0) + 2 * kUnitSize<Scalar> + 500, 40};
  expect_changed_launch(shape, Type::complex128, [](detail::TileGrid& grid) {
    grid.ring = 0;
    grid.handed_rows = 3;
  });
}

TEST_P(ScanLayouts, SegmentsKeepTheirPlacesInReverse) {
  constexpr u64 kCount = kUnitSize<i32> + 3000;
  const Cuts cuts = Cuts::varied<i32>(kCount);
  const auto values = random_values<u32>(kCount);
  std::vector<u32> expected = values;
  for (u64 i = kCount - 1; i > 0; --i) expected[i - 1] += cuts.flags[i] != 0 ? 0 : expected[i];
  const auto expect_by = [&](Segments (*by)(View), const auto& marks) {
    const auto array = upload(values);
    const Options options{.wrap = true, .run = {.device = "cpu"}, .reverse = true};
    gpu ? scan_device_array(array.span(), array.span(), nullptr, options, by(upload(marks).span()))
        : scan_array(array.span(), array.span(), options, by(marks));
    EXPECT_TRUE(download(array) == expected);
  };
  expect_by(Segments::by_flags, cuts.flags);
  expect_by(Segments::by_keys, cuts.keys);
  expect_by(Segments::by_offsets, cuts.offsets);
}

TEST_P(ScanLayouts, RecurrenceFollowsASerialLoopWithTheBitsOfTheCpu) {
  std::mt19937_64 random(2);
  for (int trial = 0; trial < 60 && !HasFailure(); ++trial) {
    constexpr std::array kReals{Type::float64, Type::float32, Type::bfloat16, Type::float16};
    const Type type = kReals[trial % kReals.size()];
    const Shape shape = trial < 2 ? Shape{kGroupSize<double> + 5000, 2} : random_shape(random);
    const int axis = trial < 2 ? 0 : static_cast<int>(random() % shape.size());
    Shape others = shape;
    others.erase(others.begin() + axis);
    std::array arrays{Placed(type, shape, &random), Placed(type, shape, &random),
                      Placed(type, shape, &random), Placed(type, others, &random)};
    auto& [a, b, h, initial] = arrays;
    a.fill(elements_for(type, type,
                        size_of(type) > 2 && trial % 3 > 0 ? Operator::sum : Operator::product,
                        count_of(shape), trial));
    for (u64 i = 0; i < count_of(shape); i += 8) {
      const Scalar half = to_scalar(0.5, type).value();
      std::memcpy(a.at(i), &half, size_of(type));
    }
    b.fill(elements_for(type, type, Operator::sum, count_of(shape), trial + 100));
    initial.fill(elements_for(type, type, Operator::sum, count_of(others), trial + 200));
    const bool has_initial = random() % 2 == 0;
    const bool reverse = random() % 2 == 0;
    const auto over = [&](u8* factors, u8* terms, u8* states, u8* first) {
      return Recurrence{a.in(factors),
                        b.in(terms),
                        h.in(states),
                        axis,
                        has_initial ? std::optional<Tensor>(initial.in(first)) : std::nullopt,
                        reverse};
    };
    const auto on_device = upload(h.memory);
    linear_recurrence(
        over(a.memory.data(), b.memory.data(), h.memory.data(), initial.memory.data()),
        {.threads = 1});
    const std::array inputs{upload(a.memory), upload(b.memory), upload(initial.memory)};
    const Recurrence placed =
        over(inputs[0].data(), inputs[1].data(), on_device.data(), inputs[2].data());
    gpu ? start_device_recurrence(placed, nullptr) : linear_recurrence(placed, {.threads = 3});
    EXPECT_TRUE(download(on_device) == h.memory) << trial;

    const double unit = std::array{0x1p-44, 0x1p-23, 0x1p-7, 0x1p-10}[trial % kReals.size()];
    const auto real = [&](Placed& of, u64 i) {
      return std::get<double>(number_at({of.at(i), 1, type}, 0));
    };
    for_each_line(shape, axis, [&](u64 line, std::vector<u64> indices) {
      if (reverse) std::ranges::reverse(indices);
      double state = has_initial ? real(initial, line) : 0;
      double magnitude = std::abs(state);
      for (const u64 i : indices) {
        state = real(a, i) * state + real(b, i);
        magnitude = std::abs(real(a, i)) * magnitude + std::abs(real(b, i));
        if (magnitude > 6e4) break;  // beyond float16
        ASSERT_NEAR(real(h, i), state, unit * magnitude + (size_of(type) == 2 ? 1e-7 : 0)) << trial;
      }
    });
  }
}

RUN_ON_DEVICES(ScanLayouts, test::cuda_job_devices());

}  // namespace
}  // namespace surewarp::scan
