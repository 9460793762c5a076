#include "scan/cpu/block_scan.hpp"

#include <algorithm>
#include <bit>

namespace surewarp::scan {

BlockScan::BlockScan(SharedOutcome& shared, u64 most_lines)
    : shared_(shared),
      plan_(shared.plan),
      piece_(shared.piece),
      arithmetic_(*shared.arithmetic),
      length_(piece_.layout.along.size),
      block_(std::min(length_,
                      most_lines * length_ <= values_of_a_block(plan_)
                          ? length_
                          : std::max<u64>(std::bit_floor(values_of_a_block(plan_) / most_lines),
                                          plan_.run_size() * detail::kStripRuns))),
      staging_(shared, RowHolds::line, most_lines, Staging::padded(block_, plan_)),
      heads_(piece_.is_segmented() ? block_ + 1 : 0) {}

u64 BlockScan::order_of(u64 line) const { return piece_.layout.offset(kOrder, first_line_ + line); }

void BlockScan::start(LineState& state, u64 line) const {
  state.seed = plan_.seed;
  state.first_output = plan_.first_output;
  if (const Layout& layout = piece_.layout; layout.arrays[kInitials] != nullptr) {
    const char* own = layout.arrays[kInitials] + layout.offset(kInitials, first_line_ + line);
    state.seed = state.first_output = output_as_value(plan_, load_scalar(own, plan_.output_type));
  }
  arithmetic_.start(state, piece_.starts_line ? nullptr : &piece_.carry);
}

void BlockScan::choose(u64 first_line, u64 lines) {
  first_line_ = first_line;
  line_count_ = lines;
  staging_.choose(first_line, lines);
  lines_.resize(lines);
  for (u64 line = 0; line < lines_.size(); ++line) start(lines_[line], line);
}

Rows BlockScan::cast(SharedOutcome::Cast function, const Rows& from, const Rows& to,
                     const Block& block, Fault (*fault_at)(u64)) const {
  if (function == nullptr || from.first == nullptr) return from;
  const Casts casts(plan_);
  for (u64 line = 0; line < line_count_; ++line) {
    if (const u64 fitting = function(casts, from[line], to[line], block.count);
        fitting < block.count) {
      shared_.note(fault_at(order_of(line) * length_ + block.start + fitting));
    }
  }
  return to;
}

BlockScan::Block BlockScan::fetch(u64 start, u64 count) {
  Block block{start, count};
  const auto values_of = [&](const Panel& panel, u32 elements) {
    return cast(shared_.to_values,
                panel.read(start, count, staging_.buffer(elements, plan_.input_type)),
                staging_.buffer(elements + 1, plan_.value_type), block, Fault::of_input);
  };
  block.terms = values_of(staging_.input, kElements);
  block.factors = values_of(staging_.factors, kFactorElements);
  if (!piece_.is_segmented()) return block;
  block.heads = heads_.data();
  heads_[count] = 0;
  if (piece_.reversed) {
    write_reversed_flags(piece_.segments, length_, start, count, heads_.data());
  } else {
    write_flags(piece_.segments, piece_.origin + start, count, heads_.data());
  }
  return block;
}

void BlockScan::scan_each_line(const Block& block, const Rows& results) {
  for (u64 line = 0; line < line_count_; ++line) {
    const u64 overflow = arithmetic_.scan(lines_[line], block.of_line(line), results[line]);
    if (overflow < block.count && plan_.finds_overflow) {
      shared_.note(piece_.fault_of_overflow(plan_, piece_.layout.lines(), order_of(line),
                                            block.start + overflow));
    }
  }
}

void BlockScan::scan(u64 start, u64 count) {
  for (const u64 end = start + count; start < end; start += block_) {
    const Block block = fetch(start, std::min(block_, end - start));
    const Rows own = shared_.needs_buffer ? Rows{} : staging_.output.own_rows(start);
    const Rows results = own.first != nullptr ? own : staging_.buffer(kResults, plan_.value_type);
    scan_each_line(block, results);
    if (own.first != nullptr) continue;
    const Rows outputs =
        cast(shared_.to_outputs, results, staging_.buffer(kElements, plan_.output_type), block,
             Fault::of_output);
    staging_.output.write(start, block.count, outputs, shared_.writes_past_caches);
  }
  if (start >= length_ && first_line_ + line_count_ == piece_.layout.lines()) {
    shared_.total = lines_.back().last;
    shared_.carry = Arithmetic::carry_of(lines_.back());
  }
}

void BlockScan::reduce(u64 start, u64 count) {
  const u64 unit = plan_.unit_size();
  const Carry none = [&] {
    LineState state;
    arithmetic_.start(state, nullptr);
    return Arithmetic::carry_of(state);
  }();
  std::vector<LineState> states = lines_;
  units_.assign(count / unit * line_count_, {});
  for (u64 done = 0; done < count; done += block_) {
    const Block block = fetch(start + done, block_);
    for (u64 line = 0; line < line_count_; ++line) {
      if (done % unit == 0) {
        arithmetic_.start(states[line], start + done == 0 && piece_.starts_line ? nullptr : &none);
      }
      arithmetic_.reduce(states[line], block.of_line(line),
                         units_[done / unit * line_count_ + line]);
    }
  }
}

void BlockScan::skip_reduced(std::vector<LineState>& lines) const {
  for (u64 i = 0; i < units_.size(); ++i) arithmetic_.skip(lines[i % line_count_], units_[i]);
}

}  // namespace surewarp::scan
