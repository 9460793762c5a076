#pragma once

#include "scan/files/segment_files.hpp"
#include "scan/files/sink.hpp"
#include "scan/plan/plan.hpp"

namespace surewarp::scan {

/// Scans a file that does not lie in the order of the scan. It holds whole slabs in memory: the
/// axis with all later ones, or without an axis the whole input.
Result scan_slabs(const Job& job, const Plan& plan, const Options& options, std::optional<int> axis,
                  Source& source, SegmentReader& segments, Sink& sink);

}  // namespace surewarp::scan
