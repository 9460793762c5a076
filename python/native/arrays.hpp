#pragma once

// Arrays that arrive by the buffer protocol or by DLPack.

#include <string>

#include "call.hpp"

namespace surewarp::python {

using Results = nb::ndarray<>;

/// As NumPy names it.
inline std::string name_of(nb::dlpack::dtype type) {
  using enum nb::dlpack::dtype_code;
  const auto code = static_cast<nb::dlpack::dtype_code>(type.code);
  if (code == Bool) return "bool";
  if (code != Int && code != UInt && code != Float) {
    throw Error(ErrorKind::input, "the elements are not booleans, integers, float32 or float64");
  }
  return (code == Float ? "float" : code == Int ? "int" : "uint") + std::to_string(type.bits);
}

}  // namespace surewarp::python
