#pragma once

#include <optional>
#include <string_view>

#include "io/input.hpp"

namespace surewarp::io {

struct ForeignFormat {
  std::string_view name;    ///< fit to follow "is", as "a Parquet file"
  std::string_view remedy;  ///< how to get something that can be read
};

/// The well-known format that the content starts with, going by its signature. Nothing is consumed.
/// Text that only resembles a signature, such as a table that starts with the gene PAR1, has none.
[[nodiscard]] std::optional<ForeignFormat> foreign_format(Input& input);

/// If it has one, throws "NAME is a Parquet file, not {wanted}; {remedy}". That includes .npy, so
/// a reader first takes the formats that it knows.
void refuse_foreign_format(Input& input, std::string_view wanted);

}  // namespace surewarp::io
