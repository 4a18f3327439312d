#include <ATen/Parallel.h>

#include "bindings.hpp"
#include "ligeia/core/error.hpp"
#include "ligeia/core/parallel.hpp"
#include "ligeia/core/version.hpp"

namespace ligeia::python {

LongJob::LongJob() : torch_threads_(at::get_num_threads()) { use_own_threads(); }

LongJob::~LongJob() { at::set_num_threads(torch_threads_); }

std::function<bool()> LongJob::interrupted() {
  return [this] {
    // Taking the GIL from a busy thread costs milliseconds.
    constexpr double kPollSeconds = 0.1;
    if (!raised_ && since_poll_.seconds() > kPollSeconds) {
      const py::gil_scoped_acquire gil;
      if (PyErr_CheckSignals() != 0) raised_ = std::make_exception_ptr(py::error_already_set());
      since_poll_ = {};
    }
    return static_cast<bool>(raised_);
  };
}

void LongJob::finish() const {
  if (raised_) std::rethrow_exception(raised_);
}

}  // namespace ligeia::python

PYBIND11_MODULE(_core, module) {  // NOLINT
  using namespace ligeia;
  py::register_exception<InputError>(module, "InputError", PyExc_ValueError);
  module.def("version", version);
  module.def("available_threads", available_threads);
  python::bind_models(module);
  python::bind_problems(module);
  python::bind_commands(module);
}
