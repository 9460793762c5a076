#pragma once

// Catalogues in astronomy's own formats and coordinates are read by the Python package.

#include <string>

#include "cli/separation/arguments.hpp"

namespace surewarp::cli {

/// The lines that read the file of stars there, if it is such a catalogue; otherwise nothing.
[[nodiscard]] std::string python_lines(const SeparationArguments& arguments);

}  // namespace surewarp::cli
