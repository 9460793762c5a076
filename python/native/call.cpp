#include "call.hpp"

#include "core/errors.hpp"
#include "core/os/process.hpp"
#include "surewarp/scan.hpp"

namespace surewarp::python {
namespace {

[[noreturn]] void raise_exception(const nb::object& exception) {
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
  throw nb::python_error();
}

nb::object exception_for(nb::handle call, const Error& error) {
  const auto* overflow = dynamic_cast<const scan::OverflowError*>(&error);
  return call.attr("error")(decode(error.what()), static_cast<int>(error.kind()),
                            overflow != nullptr ? std::optional(overflow->index()) : std::nullopt);
}

}  // namespace

Call::Call(nb::handle call) : call_(call) {
  const nb::dict arguments = call.attr("arguments");
  arguments_.reserve(arguments.size());
  for (const auto [name, value] : arguments) {
    arguments_.emplace_back(nb::cast<const char*>(name), value);
  }
}

nb::handle Call::find(std::string_view name) const {
  for (const auto& [known, value] : arguments_) {
    if (known == name) return value;
  }
  return Py_None;
}

std::optional<char> Call::separator() const {
  const auto text = optional<std::string>("separator");
  if (text && text->size() != 1) throw input_error("`separator` must be one ASCII character");
  return text ? std::optional(text->front()) : std::nullopt;
}

RunOptions Call::run_options(Relay* relay) {
  RunOptions options;
  if (has("device")) options.device = nb::str(find("device")).c_str();
  options.device_memory = optional<u64>("device_memory").value_or(0);
  options.memory = optional<u64>("memory").value_or(0);
  options.threads = optional<unsigned>("threads").value_or(0);
  (relay != nullptr ? *relay : relay_).connect(options);
  return options;
}

void Call::refuse(const char* name, const std::string& expected) const {
  raise_exception(call_.attr("wrong_type")(name, find(name), expected));
}

void raise_in_python(nb::handle call) {
  try {
    throw;
  } catch (const nb::python_error&) {
    throw;
  } catch (const Error& error) {
    raise_exception(exception_for(call, error));
  } catch (const std::exception& foreign) {
    raise_exception(exception_for(call, as_error(foreign)));
  }
}

void define(nb::module_& module, const char* name, nb::object (*function)(Call&)) {
  module.def(name, [function](nb::handle from_python) {
    try {
      Call call(from_python);
      return function(call);
    } catch (...) {
      raise_in_python(from_python);
    }
  });
}

std::string name_of(nb::dlpack::dtype type) {
  using enum nb::dlpack::dtype_code;
  const auto code = static_cast<nb::dlpack::dtype_code>(type.code);
  if (code == Bool) return "bool";
  for (const auto& [known, name] : {std::pair{Int, "int"},
                                    {UInt, "uint"},
                                    {Float, "float"},
                                    {Bfloat, "bfloat"},
                                    {Complex, "complex"}}) {
    if (code == known) return name + std::to_string(type.bits);
  }
  throw input_error("the elements are not booleans, integers or floats of 16 bits or more");
}

}  // namespace surewarp::python
