#pragma once

// The files that need no sorting.

#include <functional>
#include <string_view>

#include "index/fasta/reference.hpp"

namespace surewarp::index {

/// Receives a file's bytes in order.
using ByteSink = std::function<void(std::string_view)>;

/// Four bases a byte.
void write_pac(const Text& text, const ByteSink& write);

/// nvBWT's 16 bases a word. `spare` goes in the first free place of the last one.
void write_wpac(const Text& text, u32 spare, const ByteSink& write);

/// The records.
void write_ann(const Reference& reference, const ByteSink& write);

/// The holes.
void write_amb(const Reference& reference, const ByteSink& write);

/// One base a byte, from `first` on.
void write_codes(const u64* words, u64 first, u64 count, const ByteSink& write);

}  // namespace surewarp::index
