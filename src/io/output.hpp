#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "core/job.hpp"
#include "core/os/file.hpp"

namespace surewarp::io {

/// Such as ".csv", in lower case.
[[nodiscard]] std::string extension_of(const std::filesystem::path& path);

[[nodiscard]] bool named_as_compressed(const std::filesystem::path& path);

/// A name must not promise a format that is not written. `offered` says what is, as in
/// ".npy, .csv or plain text".
void check_output_name(const std::filesystem::path& path, std::string_view offered);

/// Decides, before any work, whether a run may write its `outputs`: none may be one of the
/// `inputs`, another output or a protected file, by whatever path. Empty paths are passed over, and
/// "-" is the file behind the standard stream.
void check_outputs(const std::vector<std::filesystem::path>& inputs,
                   const std::vector<std::filesystem::path>& outputs);

/// Whether `output` would be put in the place of `input` only once it is whole. A job that then
/// loses nothing may leave that input out of `check_outputs`.
[[nodiscard]] bool replaces(const std::filesystem::path& output,
                            const std::filesystem::path& input);

/// Formats `count` lines on all threads and writes them in order. `format(begin, end, text)`
/// appends some of them to `text`. Without a `stage` no progress is reported.
void write_lines(const Job& job, OutputFile& file, std::string_view stage, u64 count,
                 const std::function<void(u64, u64, std::string&)>& format);

}  // namespace surewarp::io
