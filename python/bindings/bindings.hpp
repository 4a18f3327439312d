#pragma once

#include <c10/core/InferenceMode.h>
#include <pybind11/eigen.h>
#include <pybind11/functional.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include <functional>

#include "ligeia/core/stopwatch.hpp"

namespace py = pybind11;

/// The module ligeia._core. Its stubs, _core.pyi, give the shapes.
namespace ligeia::python {

void bind_models(py::module_& module);
void bind_problems(py::module_& module);
void bind_commands(py::module_& module);

/// A long job's surroundings: it releases the GIL, keeps LibTorch to one thread, and watches for
/// Ctrl-C.
class LongJob {
 public:
  LongJob();
  ~LongJob();
  LongJob(const LongJob&) = delete;
  LongJob& operator=(const LongJob&) = delete;

  /// Whether a signal's handler has raised an exception. The calling thread polls it.
  std::function<bool()> interrupted();
  /// Raises that exception, if there is one.
  void finish() const;

 private:
  /// Tables that were made in inference mode could never be differentiated.
  c10::InferenceMode whatever_the_callers_{false};
  int torch_threads_;
  Stopwatch since_poll_;
  std::exception_ptr raised_;
  py::gil_scoped_release release_;
};

}  // namespace ligeia::python
