// The kernels that give each line a thread, held to the bits of the CPU's checked scan.

#include <fmt/format.h>

#include "scan/gpu/scan.hpp"
#include "scan/plan/scanner.hpp"
#include "scan/tensors/lines.hpp"
#include "scan/values.hpp"

namespace surewarp::scan {
namespace {

using Sizes = std::vector<u64>;

struct ColumnKind {
  Type from;
  Type to = from;
  Operator op = Operator::sum;
};

constexpr auto kColumnKinds = std::to_array<ColumnKind>({
    {Type::float16},
    {Type::bfloat16},
    {Type::float32},
    {Type::float64},
    {Type::complex64},
    {Type::int32},
    {Type::uint64},
    {Type::int32, Type::int64},
    {Type::boolean, Type::int64},
    {Type::float32, Type::float32, Operator::logsumexp},
});

class ScanColumns : public OnCard {
 protected:
  /// Some floats are huge, tiny or not finite, which the quick forms must pass on.
  static std::vector<Scalar> elements(const ColumnKind& kind, const Sizes& shape, u64 seed) {
    const u64 count = shape[0] * shape[1] * shape[2];
    auto all = elements_for(kind.from, kind.to, kind.op, count, seed);
    const double huge = kind.from == Type::float64 ? 1e300 : 1e37;
    const std::array odd{huge, -huge, 1 / huge, -0.0, HUGE_VAL, std::nan("")};
    for (u64 i = 0; i < 4 * odd.size() && is_float(kind.from); ++i) {
      if (const auto element = to_scalar(odd[i % odd.size()], kind.from)) {
        const u64 place = scramble(seed + i) % count / 2 * 2;  // every other line stays plain
        std::memcpy(reinterpret_cast<char*>(all.data()) + place * size_of(kind.from), &*element,
                    size_of(kind.from));
      }
    }
    return all;
  }

  /// Also for far fewer lines than would get these kernels.
  Outcome run_by_columns(const Plan& plan, const Piece& piece) {
    Launch launch(plan, piece);
    EXPECT_TRUE(launch.columns.threads > 0 || piece.layout.along.size > plan.run_size());
    if (launch.columns.threads == 0) launch.columns = {detail::kWarpSize, true};
    const auto state = upload(std::vector<u8>(sizeof(detail::Control)));
    start_launch(launch, state.data(), nullptr);
    return wait_for_outcome(state.data(), nullptr);
  }

  void expect_bits_of_the_cpu(const ColumnKind& kind, const Sizes& shape, Options options) {
    SCOPED_TRACE(fmt::format("{} {}", to_text(shape), name_of(kind.from)));
    options.op = kind.op;
    options.wrap = true;
    const auto input = elements(kind, shape, shape[1]);
    std::vector<u8> expected(shape[0] * shape[1] * shape[2] * size_of(kind.to));
    const auto from = upload(input);
    const auto to = upload(expected);
    const bool in_place = kind.from == kind.to && options.reverse;
    void* output = in_place ? static_cast<void*>(from.data()) : to.data();
    const Plan plan = make_plan(kind.from, kind.to, options);
    const Outcome outcome = run_by_columns(
        plan,
        Lines::of({from.data(), kind.from, shape}, {output, kind.to, shape}, 1, options, {}).piece);
    options.run.device = "cpu";
    const Result result = scan_tensor({input.data(), kind.from, shape},
                                      {expected.data(), kind.to, shape}, 1, options);
    std::vector<u8> found(expected.size());
    gpu->copy(found.data(), output, found.size());
    EXPECT_TRUE(found == expected);
    EXPECT_EQ(to_text(result_of(plan, result.count, outcome, "").total.value()),
              to_text(result.total.value()));
  }
};

TEST_P(ScanColumns, EveryKindHasTheBitsOfTheCpu) {
  for (const ColumnKind& kind : kColumnKinds) {
    for (u64 turn = 0; const u64 length : {2, 4, 5, 8, 9, 16, 31, 32, 256, 1111}) {
      ++turn;
      Options options{.exclusive = turn % 2 == 0, .reverse = turn % 3 == 0};
      if (turn % 4 == 1) options.initial = u64{3};
      expect_bits_of_the_cpu(kind, {length < 10 ? 9U : 2U, length, 66}, options);
    }
  }
  if (on_real_gpu()) expect_bits_of_the_cpu({Type::bfloat16}, {3, 700, 10'002}, {});
}

TEST_P(ScanColumns, LinesCrossUnitsAndGroups) {
  expect_bits_of_the_cpu({Type::float64}, {1, 2 * kGroupSize<double> + 5000, 8}, {});
  expect_bits_of_the_cpu({Type::float32, Type::float32, Operator::logsumexp},
                         {1, 2 * kUnitSize<float> + 500, 16}, {.exclusive = true});
}

TEST_P(ScanColumns, RecurrencesHaveTheBitsOfTheCpu) {
  for (const Type type : {Type::float32, Type::bfloat16}) {
    for (const u64 length : {3, 8, 32, 64, 4500}) {
      const Sizes shape{2, length, 34};
      const auto terms = elements({type}, shape, 1);
      const auto initial = elements({type}, {2, 1, 34}, 2);
      for (const Operator factors_as_for : {Operator::sum, Operator::product}) {
        const auto factors = elements({type, type, factors_as_for}, shape, 3);
        auto expected = terms;
        const auto over = [&](const void* a, const void* b, void* h, const void* first) {
          return Recurrence{
              {a, type, shape}, {b, type, shape}, {h, type, shape}, 1, Tensor{first, type, {2, 34}},
              length == 64};
        };
        linear_recurrence(over(factors.data(), terms.data(), expected.data(), initial.data()));
        const std::array arrays{upload(factors), upload(terms), upload(initial)};
        void* states = arrays[1].data();
        run_by_columns(make_recurrence_plan(type),
                       Lines::of(over(arrays[0].data(), states, states, arrays[2].data())));
        EXPECT_EQ(std::memcmp(download(arrays[1]).data(), expected.data(),
                              expected.size() * sizeof(Scalar)),
                  0)
            << name_of(type) << " " << length;
      }
    }
  }
}

TEST_P(ScanColumns, NameTheFirstOverflowInTheOrderOfTheLines) {
  constexpr u64 kWidth = 40;
  for (const u64 length : {7, 30}) {
    std::vector<i32> values(2 * length * kWidth, 1);
    const auto index = [&](u64 row, u64 column) { return (length + row) * kWidth + column; };
    for (const u64 place : {index(length - 1, 3), index(5, 20), index(2, 21)})
      values[place] = INT32_MAX;
    for (const bool exclusive : {false, true}) {
      const auto array = upload(values);
      const MutableTensor tensor{array.data(), Type::int32, {2, length, kWidth}};
      try {
        scan_device_tensor(tensor, tensor, 1, nullptr, {.exclusive = exclusive});
        ADD_FAILURE() << "no overflow";
      } catch (const OverflowError& error) {
        EXPECT_EQ(error.index(), exclusive ? index(6, 20) : index(length - 1, 3));
      }
    }
  }
}

RUN_ON_DEVICES(ScanColumns, test::cuda_job_devices());

}  // namespace
}  // namespace surewarp::scan
