#pragma once

// The files that need no sorting.

#include "core/file.hpp"
#include "index/reference.hpp"

namespace surewarp::index {

/// The forward strand, four bases a byte.
void write_pac(const Reference& reference, OutputFile& file);

/// The records.
void write_ann(const Reference& reference, OutputFile& file);

/// The holes.
void write_amb(const Reference& reference, OutputFile& file);

/// Both strands, one base a byte.
void write_0123(const Reference& reference, OutputFile& file);

}  // namespace surewarp::index
