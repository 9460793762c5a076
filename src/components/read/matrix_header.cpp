#include <initializer_list>
#include <utility>

#include "components/read/fields.hpp"
#include "components/read/matrix_entries.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace surewarp::components {
namespace {

constexpr std::string_view kExample = "%%MatrixMarket matrix coordinate pattern general";

template <class T>
T look_up(const TextFile& file, std::string_view what, std::string_view word,
          std::initializer_list<std::pair<std::string_view, T>> meanings) {
  std::string known;
  for (const auto& [name, meaning] : meanings) {
    if (word == name) return meaning;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", name);
  }
  throw file.fault(fmt::format("the {} {} is not one of: {}", what, quote(word), known));
}

void read_banner(const TextFile& file, Matrix& matrix) {
  const std::string_view line = file.next_line("");
  if (!is_matrix_market_banner(line)) {
    throw file.fault(fmt::format("the file starts with {}, but Matrix Market starts like '{}'",
                                 quote(line), kExample));
  }
  const std::string lower = to_lower(line.substr(line.find_first_not_of('%')));
  const auto words = first_words(lower);
  if (words.size() > 1 && words[1] != "matrix") {
    throw file.fault(
        fmt::format("the file holds a {}, and only a matrix is a graph", quote(words[1])));
  }
  if (words.size() > 5) {
    throw file.fault(fmt::format("the banner has {} after its five words", quote(words[5])));
  }
  if (words.size() < 5) {
    throw file.fault(fmt::format("the banner needs five words between spaces, like '{}', not {}",
                                 kExample, quote(line)));
  }
  matrix.is_array =
      look_up<bool>(file, "format", words[2], {{"coordinate", false}, {"array", true}});
  matrix.value_fields = look_up<int>(file, "field", words[3],
                                     {{"pattern", 0},
                                      {"integer", 1},
                                      {"unsigned-integer", 1},
                                      {"real", 1},
                                      {"double", 1},
                                      {"complex", 2}});
  matrix.symmetry = look_up<Symmetry>(file, "symmetry", words[4],
                                      {{"general", Symmetry::general},
                                       {"symmetric", Symmetry::symmetric},
                                       {"hermitian", Symmetry::symmetric},
                                       {"skew-symmetric", Symmetry::skew}});
  if (matrix.is_array && matrix.value_fields == 0) {
    throw file.fault("an array needs values, so its field cannot be 'pattern'");
  }
}

void read_size_line(const TextFile& file, Matrix& matrix) {
  const std::string_view line = file.next_line("%");
  if (line.empty()) throw file.fault("the file ends before its size line");
  const auto words = first_words(line.substr(0, line.find('%')));
  const auto size = [&](u64 i) {
    const bool complete = words.size() == (matrix.is_array ? 2 : 3);
    if (const auto number = complete ? parse_number<u64>(words[i]) : std::nullopt) return *number;
    throw file.fault(fmt::format("the size line must hold the numbers of {}, not {}",
                                 matrix.is_array ? "rows and columns" : "rows, columns and entries",
                                 quote(line)));
  };
  matrix.rows = size(0);
  matrix.columns = size(1);
  if (!matrix.is_array) matrix.entries = size(2);
}

u64 array_entries(const Matrix& matrix) {
  if (matrix.symmetry == Symmetry::general) return matrix.rows * matrix.columns;
  const u64 below_diagonal = matrix.rows * (matrix.rows - 1) / 2;
  return below_diagonal + (matrix.symmetry == Symmetry::skew ? 0 : matrix.rows);
}

}  // namespace

bool is_matrix_market_banner(std::string_view line) {
  constexpr std::string_view kWord = "matrixmarket";
  const auto start = line.find_first_not_of("% \t");
  return line.starts_with('%') && start != std::string_view::npos &&
         to_lower(line.substr(start, kWord.size())) == kWord;
}

Source read_matrix_market(const TextFile& file) {
  Matrix matrix;
  read_banner(file, matrix);
  read_size_line(file, matrix);
  matrix.bipartite = file.options.bipartite;
  matrix.symmetric = matrix.symmetry != Symmetry::general;
  if (const std::string fault = matrix.fault(); !fault.empty()) throw file.fault(fault);
  if (matrix.is_array) matrix.entries = array_entries(matrix);
  matrix.weights = {file.options.drop_zeros || matrix.is_array, file.options.min_weight};
  if (matrix.weights.least && matrix.value_fields != 1)
    throw no_weights(file, matrix.value_fields == 0 ? "a pattern has no values" : "it is complex");
  if (matrix.weights.least && matrix.symmetry == Symmetry::skew)
    throw no_weights(file, "a skew-symmetric matrix gives each edge two values");
  return matrix.source(matrix.weights.keeps_all() ? matrix.entries : 0, 1,
                       [=](EdgeSink& sink) { return read_entries(file, matrix, sink); });
}

}  // namespace surewarp::components
