#include "mersenne/transform.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "mersenne/digits.hpp"
#include "mersenne/kernels/butterflies.cl.hpp"
#include "mersenne/kernels/columns.cl.hpp"
#include "mersenne/kernels/layout.cl.hpp"
#include "mersenne/kernels/lines.cl.hpp"
#include "mersenne/kernels/rows.cl.hpp"
#include "mersenne/kernels/split.cl.hpp"
#include "mersenne/kernels/words.cl.hpp"
#include "mersenne/tables.hpp"

namespace surewarp::mersenne {
namespace {

using compute::Buffer;

constexpr u64 kPointBytes = 16;
constexpr u32 kSplitThreads = 64;

u64 register_bytes(const Shape& shape) {
  return (shape.width() / 2 + 1) * shape.pair_stride() * kPointBytes;
}

u64 spectrum_bytes(const Shape& shape) { return 2 * shape.slots() * shape.width() * kPointBytes; }

/// The kernels need words of many bits. 2^p - 1 divides 2^(k p) - 1, so an exponent too small for
/// the shortest transform is worked on modulo such a multiple.
u64 working_exponent(const Shape& shape, u64 exponent) {
  return exponent * std::max<u64>(1, shape.max_exponent() * 9 / 10 / exponent);
}

class TransformArithmetic final : public Arithmetic {
 public:
  TransformArithmetic(compute::Device& device, const Shape& shape, u64 exponent)
      : device_(device),
        shape_(shape),
        exponent_(exponent),
        bits_(working_exponent(shape, exponent)),
        host_digits_(shape.words()),
        digits_(device.allocate(bytes_of(host_digits_).size())),
        spectrum_(device.allocate(spectrum_bytes(shape))),
        mailboxes_(device.upload(std::vector(shape.points() / 2, std::numeric_limits<i32>::min()))),
        next_turn_(device.upload(std::array{0})),
        round_off_(device.upload(std::vector(shape.column.inner_items(), 0))),
        column_roots_(device.upload(line_roots(shape.column))),
        row_roots_(device.upload(line_roots(shape.row))),
        row_twists_(device.upload(row_twists(shape))),
        split_twiddles_(device.upload(split_twiddles(shape))),
        weight_factors_(device.upload(weight_factors(shape, bits_))),
        word_flags_(device.upload(word_flags(shape, bits_))) {
    for (Buffer& buffer : registers_) buffer = device.allocate(register_bytes(shape));
    const auto sources = transform_sources(shape, exponent);
    columns_ = device.compile(sources[0]);
    rows_ = device.compile(sources[1]);
    if (shape.pieces > 1) split_ = device.compile(sources[2]);
  }

  void write(Register to, const Residue& residue) override {
    to_digits(residue, bits_, host_digits_);
    device_.write(digits_, bytes_of(host_digits_));
    convert("from_digits", to);
  }

  std::optional<Residue> read(Register from) override {
    convert("to_digits", from);
    device_.read(writable_bytes_of(host_digits_), digits_);
    auto sum = from_digits(host_digits_, bits_);
    return sum ? std::optional(reduce(*std::move(sum), exponent_)) : std::nullopt;
  }

  void square(Register x, i32 addend) override { step("square", x, addend); }

  void multiply_and_square(Register product, Register x, i32 addend) override {
    step("square_and_keep_spectrum", x, addend);
    step("multiply_by_spectrum", product, 0);
  }

  void finish() override { device_.finish(); }

  double take_round_off() override {
    std::vector<u32> high_words(shape_.column.inner_items());
    device_.read(writable_bytes_of(high_words), round_off_);
    device_.write(round_off_, bytes_of(std::vector(high_words.size(), 0)));
    const auto worst = std::bit_cast<double>(u64{std::ranges::max(high_words)} << 32);
    return worst <= 0.5 ? worst : 0.5;  // NaN too
  }

  [[nodiscard]] u64 transform_words() const override { return shape_.words(); }

 private:
  const Buffer& at(Register which) const { return registers_.at(static_cast<std::size_t>(which)); }

  static compute::Grid grid(const Line& line, u64 groups) {
    return {static_cast<u32>(groups), line.threads, line.local_bytes()};
  }

  void convert(const char* kernel, Register which) {
    columns_->launch(kernel, grid(shape_.column, shape_.width() / 2),
                     {at(which), column_roots_, weight_factors_, word_flags_, digits_});
  }

  void split_stage(const char* kernel, Register which) {
    if (!split_) return;
    const u64 groups = divide_up(2 * shape_.slots() * shape_.row.points(), kSplitThreads);
    split_->launch(kernel, {static_cast<u32>(groups), kSplitThreads}, {at(which), split_twiddles_});
  }

  void step(const char* row_kernel, Register which, i32 addend) {
    split_stage("split_rows", which);
    rows_->launch(row_kernel, grid(shape_.row, shape_.slots() * shape_.pieces),
                  {at(which), spectrum_, row_roots_, row_twists_});
    split_stage("join_rows", which);
    columns_->launch("carry", grid(shape_.column, shape_.width() / 2 + 1),
                     {at(which), column_roots_, weight_factors_, word_flags_, mailboxes_,
                      next_turn_, round_off_, addend});
  }

  compute::Device& device_;
  Shape shape_;
  u64 exponent_;
  u64 bits_;
  std::vector<i32> host_digits_;
  Buffer digits_, spectrum_, mailboxes_, next_turn_, round_off_;
  Buffer column_roots_, row_roots_, row_twists_, split_twiddles_, weight_factors_, word_flags_;
  std::array<Buffer, kRegisters> registers_;
  std::unique_ptr<compute::Program> columns_, rows_, split_;
};

compute::Source program(const Shape& shape, std::initializer_list<std::string_view> parts,
                        std::map<std::string, i64> defines) {
  std::string text = std::string(embedded::kButterflies) + std::string(embedded::kLayout);
  for (const std::string_view part : parts) text += part;
  defines.insert(
      {{"HEIGHT", shape.height()}, {"WIDTH", shape.width()}, {"PAIR_STRIDE", shape.pair_stride()}});
  return {text, defines};
}

std::map<std::string, i64> line_defines(const Line& line) {
  return {{"OUTER", line.outer},
          {"SECOND", line.second},
          {"THREADS", line.threads},
          {"RESIDENT_GROUPS", line.resident_groups}};
}

}  // namespace

std::unique_ptr<Arithmetic> transform_arithmetic(compute::Device& device, const Shape& shape,
                                                 u64 exponent) {
  return std::make_unique<TransformArithmetic>(device, shape, exponent);
}

u64 transform_bytes(const Shape& shape) {
  const u64 digits_mailboxes_and_flags =
      sizeof(i32) * (shape.words() + shape.points() / 2) + shape.words() / 4;
  const u64 twists = shape.row.outer + shape.row.second + 8;
  const u64 tables =
      (twists + 1) * shape.slots() * shape.pieces + 3 * (shape.width() + shape.height());
  return kRegisters * register_bytes(shape) + spectrum_bytes(shape) + digits_mailboxes_and_flags +
         tables * kPointBytes;
}

std::vector<compute::Source> transform_sources(const Shape& shape, u64 exponent) {
  std::vector sources{program(shape, {embedded::kLines, embedded::kWords, embedded::kColumns},
                              line_defines(shape.column)),
                      program(shape, {embedded::kLines, embedded::kRows}, line_defines(shape.row))};
  sources[0].defines["SMALL_BITS"] =
      static_cast<i64>(working_exponent(shape, exponent) / shape.words());
  if (shape.pieces > 1) {
    sources.push_back(
        program(shape, {embedded::kSplit}, {{"PIECES", shape.pieces}, {"THREADS", kSplitThreads}}));
  }
  return sources;
}

}  // namespace surewarp::mersenne
