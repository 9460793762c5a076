// Gauss quadrature for a discrete measure: the Lanczos process gives its Jacobi matrix, whose
// eigenvalues are the nodes and whose eigenvectors' first components give the weights (Golub and
// Welsch, "Calculation of Gauss quadrature rules", 1969). We do not reorthogonalise.

#include "separation/quadrature/gauss_rule.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/errors.hpp"
#include "core/parallel.hpp"
#include "separation/quadrature/compensated_sum.hpp"

namespace surewarp::separation {
namespace {

/// Symmetric; `off_diagonal[i]` joins rows i and i + 1.
struct Tridiagonal {
  std::vector<double> diagonal;
  std::vector<double> off_diagonal;
};

double dot(const std::vector<double>& a, const std::vector<double>& b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

/// The vectors may lose their orthogonality: that repeats nodes, but leaves the sums right.
Tridiagonal lanczos(const std::vector<double>& positions, std::vector<double> current, u32 order) {
  constexpr double kExhausted = 1e-13;
  Tridiagonal matrix;
  std::vector<double> next(positions.size());
  double norm = 0;
  do {
    for (u64 i = 0; i < next.size(); ++i) next[i] = positions[i] * current[i] - norm * next[i];
    const double mean = dot(next, current);
    for (u64 i = 0; i < next.size(); ++i) next[i] -= mean * current[i];
    norm = std::sqrt(dot(next, next));
    const double shrink = 1 / std::max(norm, kExhausted);
    for (double& value : next) value *= shrink;
    next.swap(current);
    matrix.diagonal.push_back(mean);
    matrix.off_diagonal.push_back(norm);
  } while (matrix.diagonal.size() < order && norm > kExhausted);
  return matrix;
}

/// One QR step with Wilkinson's shift on rows `top` to `bottom`, applied to `first_row` too.
void implicit_qr_step(Tridiagonal& matrix, u64 top, u64 bottom, std::vector<double>& first_row) {
  auto& [d, e] = matrix;
  const double gap = (d[bottom - 1] - d[bottom]) / 2;
  const double corner = e[bottom - 1];
  double x =
      d[top] - d[bottom] + corner * corner / (gap + std::copysign(std::hypot(gap, corner), gap));
  double bulge = e[top];
  for (u64 i = top; i < bottom; ++i) {
    const double length = std::sqrt(x * x + bulge * bulge);
    const double c = length > 0 ? x / length : 1;
    const double s = length > 0 ? bulge / length : 0;
    if (i > top) e[i - 1] = length;
    const double mixed = s * (d[i + 1] - d[i]) + 2 * c * e[i];
    d[i] += s * mixed;
    d[i + 1] -= s * mixed;
    x = e[i] = c * mixed - e[i];
    if (i + 1 < bottom) {
      bulge = s * e[i + 1];
      e[i + 1] *= c;
    }
    const double upper = first_row[i];
    first_row[i] = c * upper + s * first_row[i + 1];
    first_row[i + 1] = c * first_row[i + 1] - s * upper;
  }
}

/// Leaves the eigenvalues, which lie within [-1, 1], on the diagonal; returns the eigenvectors'
/// first components.
std::vector<double> diagonalise(Tridiagonal& matrix) {
  const auto negligible = [&](u64 row) { return !(std::abs(matrix.off_diagonal[row]) > 1e-16); };
  std::vector<double> first_row(matrix.diagonal.size());
  first_row[0] = 1;
  u64 steps_left = 60 * first_row.size();
  for (u64 bottom = first_row.size() - 1; bottom > 0; --bottom) {
    while (!negligible(bottom - 1)) {
      if (steps_left-- == 0) throw internal_error("the nodes of a Gauss rule did not converge");
      u64 top = bottom - 1;
      while (top > 0 && !negligible(top - 1)) --top;
      implicit_qr_step(matrix, top, bottom, first_row);
    }
  }
  return first_row;
}

}  // namespace

std::vector<QuadratureNode> gauss_rule(std::span<const QuadratureNode> nodes, u32 order) {
  if (nodes.size() <= order) return {nodes.begin(), nodes.end()};
  CompensatedSum weights;
  for (const QuadratureNode& node : nodes) weights.add(node.weight);
  const double total = weights.value();
  const double middle = std::midpoint(nodes.front().position, nodes.back().position);
  const double half = nodes.back().position - middle;
  if (half == 0) return {{middle, total}};

  std::vector<double> positions(nodes.size());
  std::vector<double> start(nodes.size());
  for (u64 i = 0; i < nodes.size(); ++i) {
    positions[i] = (nodes[i].position - middle) / half;
    start[i] = std::sqrt(nodes[i].weight / total);
  }
  Tridiagonal matrix = lanczos(positions, std::move(start), order);
  const std::vector<double> first_row = diagonalise(matrix);
  std::vector<QuadratureNode> rule(first_row.size());
  for (u64 i = 0; i < rule.size(); ++i) {
    rule[i] = {middle + half * matrix.diagonal[i], total * first_row[i] * first_row[i]};
  }
  std::ranges::sort(rule, {}, &QuadratureNode::position);
  return rule;
}

std::vector<QuadratureNode> composite_rule(std::span<const QuadratureNode> nodes, u32 panels,
                                           u32 order, unsigned threads) {
  const auto start_of = [&](u64 panel) {
    if (panel == panels) return nodes.end();
    const double edge = std::lerp(nodes.front().position, nodes.back().position,
                                  static_cast<double>(panel) / panels);
    return std::ranges::lower_bound(nodes, edge, {}, &QuadratureNode::position);
  };
  constexpr u64 kNodesWorthThreads = 4096;
  std::vector<std::vector<QuadratureNode>> rules(panels);
  parallel_tasks(nodes.size() < kNodesWorthThreads ? 1 : threads, panels, [&](u64 panel) {
    rules[panel] = gauss_rule({start_of(panel), start_of(panel + 1)}, order);
  });
  std::vector<QuadratureNode> joined;
  for (const auto& rule : rules) joined.insert(joined.end(), rule.begin(), rule.end());
  return joined;
}

}  // namespace surewarp::separation
