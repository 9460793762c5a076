#include "scan/files/slabs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "core/os/memory.hpp"
#include "scan/plan/heads.hpp"
#include "scan/tensors/line_scanner.hpp"

namespace surewarp::scan {
namespace {

constexpr u64 kSlabBatch = 2 * kMiB;  // elements

/// In pieces, so that the user can stop it.
void write_slabs(const Job& job, Sink& sink, const View& outputs) {
  for (u64 done = 0; done < outputs.count; done += kSlabBatch) {
    job.poll();
    sink.write(element_at(outputs, done), std::min(kSlabBatch, outputs.count - done));
  }
}

Result scan_from_the_end(const Job& job, const Plan& plan, const Options& options, Source& source,
                         SegmentReader& segments, Sink& sink) {
  const Source::Facts& facts = source.facts();
  const u64 width = size_of(plan.input_type);
  const u64 flag_bytes = segments.segmented() ? 1 : 0;
  const std::string purpose = "--reverse, which holds all of " + facts.name + ",";
  std::vector<char> inputs;
  std::vector<u8> flags;
  u64 count = 0;
  for (u64 room = 0, size = 1; size > 0; count += size) {
    job.progress("reading", count, facts.count.value_or(0));
    if (count == room) {  // one more than all, to meet the end
      room = std::max(facts.count.value_or(0) + 1, count + count / 2 + 64 * kKiB);
      require_host_memory(room * (width + flag_bytes + size_of(plan.output_type)), purpose);
      inputs.resize(room * width);
      flags.resize(room * flag_bytes);
    }
    size = source.read(&inputs[count * width], std::min(kSlabBatch, room - count));
    if (size == 0) continue;
    const auto marked = segments.next(size);
    if (flag_bytes > 0) write_flags(marked.segments, marked.origin, size, &flags[count]);
  }
  segments.finish();
  const u64 written = count + (options.include_initial ? 1 : 0);
  const auto outputs = host_array<char>(written * size_of(plan.output_type));
  Segments heads;
  if (flag_bytes > 0) heads = Segments::by_flags({flags.data(), count});
  if (segments.row_length() > 0) heads = Segments::by_rows(segments.row_length());
  const Lines lines = Lines::of({inputs.data(), plan.input_type, {count}},
                                {outputs.data(), plan.output_type, {written}}, {}, options, heads);
  LineScanner scanner(job, plan, options.verify, lines, count, {{count}, std::nullopt, true});
  scanner.scan(lines);
  write_slabs(job, sink, {outputs.data(), written, plan.output_type});
  return scanner.result();
}

}  // namespace

Result scan_slabs(const Job& job, const Plan& plan, const Options& options, std::optional<int> axis,
                  Source& source, SegmentReader& segments, Sink& sink) {
  if (!axis) return scan_from_the_end(job, plan, options, source, segments, sink);
  const Source::Facts& facts = source.facts();
  const u64 along = axis_of(facts.shape, *axis);
  // The other sizes of an empty array can be of any magnitude.
  if (facts.count == 0) std::ignore = Strided::of({nullptr, facts.type, facts.shape}, "input");
  u64 slabs = 1;
  u64 inner = 1;
  for (u64 i = 0; i < facts.shape.size(); ++i) {
    if (i != along) (i < along ? slabs : inner) *= facts.shape[i];
  }
  const u64 length = facts.shape[along];
  const u64 longer = length + (options.include_initial ? 1 : 0);
  const u64 batch =
      longer * inner == 0 ? slabs : std::min(slabs, divide_up(kSlabBatch, longer * inner));
  const u64 input_bytes = batch * length * inner * size_of(plan.input_type);
  const u64 output_bytes = batch * longer * inner * size_of(plan.output_type);
  require_host_memory(input_bytes + output_bytes,
                      fmt::format("scanning {} along axis {}", facts.name, *axis));
  const auto inputs = host_array<char>(input_bytes);
  const auto outputs = host_array<char>(output_bytes);
  const auto lines_of = [&](u64 count) {
    return Lines::of({inputs.data(), plan.input_type, {count, length, inner}},
                     {outputs.data(), plan.output_type, {count, longer, inner}}, 1, options, {});
  };
  LineScanner scanner(job, plan, options.verify, lines_of(batch), slabs * length * inner,
                      {facts.shape, axis, options.reverse});
  u64 done = 0;
  do {
    const u64 count = std::min(batch, slabs - done);
    u64 read = 0;
    do {  // even of nothing, since the source looks at what follows its array
      job.poll();
      read += source.read(inputs.data() + read * size_of(plan.input_type),
                          std::min(kSlabBatch, count * length * inner - read));
    } while (read < count * length * inner);
    scanner.scan(lines_of(count));
    write_slabs(job, sink, {outputs.data(), count * longer * inner, plan.output_type});
    done += count;
  } while (done < slabs);
  return scanner.result();
}

}  // namespace surewarp::scan
