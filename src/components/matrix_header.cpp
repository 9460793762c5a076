#include <algorithm>
#include <initializer_list>
#include <utility>

#include "components/matrix_market.hpp"
#include "core/errors.hpp"
#include "core/text.hpp"

namespace surewarp::components {
namespace {

namespace fs = std::filesystem;

Error fault(const io::Input& input, std::string_view message) {
  return input_error("{}:{}: {}", input.name(), std::max<u64>(input.line_number(), 1), message);
}

/// The next line that is not blank, trimmed; empty at the end.
std::string_view next_filled_line(io::Input& input) {
  while (const auto line = input.read_line()) {
    if (!trim(*line).empty()) return trim(*line);
  }
  return {};
}

/// What a file without a banner seems to be, from its name and its first line.
std::string_view other_format(std::string_view name, std::string_view line) {
  const auto named = [&](std::string_view suffix) {
    return name.ends_with(suffix) || name.find(fmt::format("{}.", suffix)) != std::string::npos;
  };
  if (line.starts_with("\x93NUMPY")) return "a NumPy array";
  if (named(".mtx")) return {};
  if (named(".gr") || line.starts_with("c ") || line.starts_with("p ")) return "a DIMACS graph";
  if (named(".graph")) return "a METIS graph";
  if (named(".csv") || line.find_first_of(",;") != std::string::npos) return "a CSV table";
  if (line.find_first_of("#%0123456789") == 0) return "an edge list";
  return {};
}

template <class T>
T look_up(const io::Input& input, std::string_view what, std::string_view word,
          std::initializer_list<std::pair<std::string_view, T>> meanings) {
  std::string known;
  for (const auto& [name, meaning] : meanings) {
    if (word == name) return meaning;
    known += fmt::format("{}{}", known.empty() ? "" : ", ", name);
  }
  throw fault(input, fmt::format("the {} {} is not one of: {}", what, quote(word), known));
}

void read_banner(io::Input& input, Matrix& matrix) {
  constexpr std::string_view kExample = "%%MatrixMarket matrix coordinate pattern general";
  input.skip_byte_order_mark();
  const std::string_view line = next_filled_line(input);
  if (line.empty()) throw fault(input, "the file is empty");
  const std::string lower =
      to_lower(line.substr(std::min(line.find_first_not_of('%'), line.size())));
  const auto words = split(lower);
  if (!line.starts_with('%') || words.empty() || !words[0].starts_with("matrixmarket")) {
    const auto format = other_format(to_lower(fs::path(input.name()).filename().string()), line);
    const std::string seen = format.empty() ? fmt::format("the file starts with {}", quote(line))
                                            : fmt::format("this looks like {}", format);
    throw fault(input, fmt::format("{}; only Matrix Market is read, which starts like '{}'", seen,
                                   kExample));
  }
  if (words.size() > 1 && words[1] != "matrix") {
    throw fault(input,
                fmt::format("the file holds a {}, and only a matrix is a graph", quote(words[1])));
  }
  if (words.size() > 5) {
    throw fault(input, fmt::format("the banner has {} after its five words", quote(words[5])));
  }
  if (words.size() < 5) {
    throw fault(input, fmt::format("the banner needs five words between spaces, like '{}', not {}",
                                   kExample, quote(line)));
  }
  matrix.is_array =
      look_up<bool>(input, "format", words[2], {{"coordinate", false}, {"array", true}});
  matrix.value_fields = look_up<int>(input, "field", words[3],
                                     {{"pattern", 0},
                                      {"integer", 1},
                                      {"unsigned-integer", 1},
                                      {"real", 1},
                                      {"double", 1},
                                      {"complex", 2}});
  matrix.symmetry = look_up<Symmetry>(input, "symmetry", words[4],
                                      {{"general", Symmetry::general},
                                       {"symmetric", Symmetry::symmetric},
                                       {"hermitian", Symmetry::symmetric},
                                       {"skew-symmetric", Symmetry::skew}});
  if (matrix.is_array && matrix.value_fields == 0) {
    throw fault(input, "an array needs values, so its field cannot be 'pattern'");
  }
}

void read_size_line(io::Input& input, Matrix& matrix) {
  std::string_view line = next_filled_line(input);
  while (line.starts_with('%')) line = next_filled_line(input);
  if (line.empty()) throw fault(input, "the file ends before its size line");
  const auto words = split(line.substr(0, line.find('%')));
  const auto size = [&](u64 i) {
    const bool complete = words.size() == (matrix.is_array ? 2 : 3);
    if (const auto number = complete ? parse_number<u64>(words[i]) : std::nullopt) return *number;
    throw fault(input,
                fmt::format("the size line must hold the numbers of {}, not {}",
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

io::Input open_matrix(const fs::path& path) {
  const auto is_main_matrix = [&](const fs::path& member) {
    if (member.extension() == ".npy") {
      throw input_error(
          "{} is a NumPy or SciPy .npz file; only Matrix Market is read, which "
          "scipy.io.mmwrite writes",
          path.string());
    }
    return to_lower(member.extension().string()) == ".mtx" &&
           (member.stem() == member.parent_path().filename() ||
            path.filename().string().starts_with(member.stem().string() + '.'));
  };
  return io::Input::open(
      path,
      io::MemberRule{"a .mtx file named like its folder or like the archive", is_main_matrix});
}

Matrix read_matrix_header(io::Input& input, const Options& options) {
  Matrix matrix;
  read_banner(input, matrix);
  read_size_line(input, matrix);
  const std::string shape = fmt::format("the matrix is {} x {}", matrix.rows, matrix.columns);
  if (matrix.rows != matrix.columns && matrix.symmetry != Symmetry::general) {
    throw fault(input, shape + ", but a symmetric one must be square");
  }
  if (matrix.rows != matrix.columns && !options.bipartite) {
    throw fault(
        input,
        shape + ", not square; pass --bipartite to take rows and columns as separate vertices");
  }
  matrix.vertices = matrix.rows + (options.bipartite ? matrix.columns : 0);
  if (std::max({matrix.rows, matrix.columns, matrix.vertices}) > kMaxVertices) {
    throw fault(input,
                fmt::format("{}, which is over the limit of {} vertices", shape, kMaxVertices));
  }
  if (matrix.is_array) matrix.entries = array_entries(matrix);
  matrix.bipartite = options.bipartite;
  matrix.drop_zeros = options.drop_zeros || matrix.is_array;
  return matrix;
}

}  // namespace surewarp::components
