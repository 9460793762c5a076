#pragma once

#include "io/table/layout.hpp"

namespace surewarp::io {

/// The sample as one separator cuts it: its titles, header and rows, and how well they fit.
class Reading {
 public:
  /// The first `skipped_lines` are no part of the table.
  Reading(const Sample& sample, const TableRules& rules, char separator, u64 skipped_lines);

  /// Whether this could be the table at all.
  [[nodiscard]] bool fits() const;

  /// Whether it is the only sensible one of the two, in a file of that name.
  [[nodiscard]] bool beats(const Reading& other, std::string_view file) const;

  /// Refuses what is still unclear.
  [[nodiscard]] Layout finish(const Job& job, const Input& input) &&;

  [[nodiscard]] const Layout& layout() const { return layout_; }

 private:
  void cut_rows(const Sample& sample);
  void measure();
  [[nodiscard]] bool is_full(const Row& row) const;
  [[nodiscard]] bool is_data(const Row& row) const;
  [[nodiscard]] bool has_asked_title(const Row& row) const;
  [[nodiscard]] bool has_titles(const Row& row) const;
  [[nodiscard]] Columns columns_under(const Row* header) const;
  [[nodiscard]] Verdict judge(const Row& row, Rows others) const;
  bool find_titled_header(u64 top);
  bool try_header(Rows rows, const Row* like_row);
  void find_other_header(u64 top);
  void find_marked_header();
  void take_header(const Row& row);
  void skip_comments();
  void rate();

  const TableRules* rules_;
  Layout layout_;
  std::vector<Row> marked_;  // the lines in front that start like comments
  std::optional<Row> header_;
  std::optional<Row> unclear_;  // it may be the header or a row
  u64 doubtful_title_ = 0;      // the line of one that might have been a row
  u64 usual_width_ = 0;         // of the rows, whatever the header's
  bool header_is_short_ = false;
  bool has_numbers_ = false;  // in any column

  bool is_titled_ = false;  // the header has the titles that were asked for, or the usual ones
  bool cuts_most_ = false;
  bool cuts_all_ = false;
  bool gives_numbers_ = false;  // in the job's columns
  u64 even_from_ = UINT64_MAX;  // the table's first line, if all rows have its width
};

}  // namespace surewarp::io
