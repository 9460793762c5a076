#include "core/errors.hpp"
#include "core/text.hpp"
#include "scan/files/source.hpp"
#include "scan/files/table.hpp"

namespace surewarp::scan {
namespace {

/// The rows that are held back until their type is known.
constexpr u64 kHeldRows = 1'000'000;
constexpr u64 kRowsBetweenReports = 1 << 16;

bool is_integer_text(std::string_view cell) {
  return cell.find_first_not_of("+-0123456789") == std::string_view::npos;
}

Number number_in(const Table& table, bool decimal_comma) {
  const std::string_view cell = table.value();
  if (const auto number = parse_cell(cell, decimal_comma)) return *number;
  if (cell.empty()) throw table.empty_cell_fault();
  const auto only = [&](const char* allowed) {
    return cell.find_first_not_of(allowed) == std::string_view::npos;
  };
  const char* hint = "";
  if (only("+-0123456789.eE") && cell.find_first_of("eE") != std::string_view::npos) {
    hint = " in the range of float64";
  } else if (only("+-0123456789.,' ") && !only("+-0123456789")) {
    hint = decimal_comma ? "; with --decimal-comma, write 1234,5 without separating thousands"
                         : "; write 1234.5 without separating thousands, or pass --decimal-comma";
  }
  throw table.fault(fmt::format("{} is not a number{}", quote(cell), hint));
}

/// Finds the first of int64, uint64 and float64 that holds a column.
class TypeGuess {
 public:
  void add(const Table& table, const Number& number) {
    const bool real = std::holds_alternative<double>(number);
    negative_ |= std::holds_alternative<i64>(number) && std::get<i64>(number) < 0;
    large_ |= std::holds_alternative<u64>(number);
    if (real && !is_integer_text(table.value())) {
      fractional_ = true;
    } else if (!too_wide_ && (real || (negative_ && large_))) {
      too_wide_ = table.fault(
          "no 64-bit type holds the integers so far; pass --input-type float64 to round them");
    }
  }

  [[nodiscard]] Type type() const {
    if (fractional_) return Type::float64;
    if (too_wide_) throw Error(*too_wide_);
    return large_ ? Type::uint64 : Type::int64;
  }

 private:
  bool negative_ = false;
  bool large_ = false;
  bool fractional_ = false;
  std::optional<Error> too_wide_;
};

class TextSource final : public Source {
 public:
  TextSource(const Job& job, const std::filesystem::path& path, io::Input input,
             const FileOptions& options)
      : job_(job), options_(options), type_(options.input_type) {
    facts_ = {.name = input.name(), .format = Format::text};
    table_.emplace(std::move(input), options);
    if (!table_->remark().empty()) job.notice(table_->remark());
    TypeGuess guess;
    while (held_.size() < kHeldRows && table_->next_row()) {
      held_.push_back(read_row());
      guess.add(*table_, held_.back().number);
    }
    std::error_code ignored;
    if (held_.size() < kHeldRows) {
      facts_.count = held_.size();
    } else if (!type_ && path != "-" && std::filesystem::is_regular_file(path, ignored)) {
      facts_.count = survey(path, guess);
    }
    if (!type_) type_ = guess.type();
    facts_.type = *type_;
  }

  u64 read(void* elements, u64 size) override {
    const u32 width = size_of(facts_.type);
    key_changes_.resize(size);
    u64 done = 0;
    for (; done < size; ++done, ++rows_) {
      if (rows_ >= held_.size() && !table_->next_row()) break;
      const Row row = rows_ < held_.size() ? held_[rows_] : read_row();
      const Scalar scalar = *to_scalar(row.number, facts_.type);
      std::memcpy(static_cast<char*>(elements) + done * width, &scalar, width);
      key_changes_[done] = row.key_changes;
    }
    return done;
  }

  [[nodiscard]] const u8* key_changes() const override { return key_changes_.data(); }

 private:
  struct Row {
    Number number;
    bool key_changes;
  };

  Row read_row() {
    const Number number = number_in(*table_, options_.decimal_comma);
    if (type_) require_fit(number);
    const bool key_changes = !options_.key_column.empty() && table_->key() != key_;
    if (key_changes && !warned_of_case_ && to_lower(key_) == to_lower(table_->key())) {
      warned_of_case_ = true;
      job_.notice(table_
                      ->fault(fmt::format("{} starts a new segment after {}: letter case counts",
                                          quote(table_->key()), quote(key_)))
                      .what());
    }
    if (key_changes) key_ = table_->key();
    return {number, key_changes};
  }

  void require_fit(const Number& number) const {
    if (to_scalar(number, *type_)) return;
    throw table_->fault(fmt::format(
        "{} does not fit {}{}", quote(table_->value()), name_of(*type_),
        options_.input_type ? "" : ", the type of the first rows; pass --input-type float64"));
  }

  /// A file that can be read twice gets its type from all of its rows. Returns their number.
  u64 survey(const std::filesystem::path& path, TypeGuess& guess) const {
    Table table(io::Input::open(path), options_);
    u64 rows = 0;
    for (; table.next_row(); ++rows) {
      if (rows % kRowsBetweenReports == 0) job_.progress("finding the type", rows, 0);
      guess.add(table, number_in(table, options_.decimal_comma));
    }
    return rows;
  }

  const Job& job_;
  FileOptions options_;
  std::optional<Type> type_;
  std::optional<Table> table_;
  std::vector<Row> held_;
  u64 rows_ = 0;
  std::string key_;
  bool warned_of_case_ = false;
  std::vector<u8> key_changes_;
};

}  // namespace

std::unique_ptr<Source> open_text(const Job& job, const std::filesystem::path& path,
                                  io::Input input, const FileOptions& options) {
  return std::make_unique<TextSource>(job, path, std::move(input), options);
}

}  // namespace surewarp::scan
