#include <ATen/ATen.h>
#include <torch/csrc/utils/pybind.h>

#include "bindings.hpp"
#include "ligeia/models/components.hpp"
#include "ligeia/models/shapes.hpp"

namespace ligeia::python {
namespace {

using namespace py::literals;
using Maybe = std::optional<Tensor>;

Tensor or_none(const Maybe& tensor) { return tensor.value_or(Tensor()); }

/// Binds a struct whose constructor takes these members in turn.
template <class Struct, class... Members>
py::class_<Struct> bind_struct(py::module_& module, const char* name,
                               Members Struct::*... members) {
  return py::class_<Struct>(module, name).def(py::init([=](const Members&... values) {
    Struct result;
    ((result.*members = values), ...);
    return result;
  }));
}

void bind_axis(py::module_& module) {
  py::class_<Axis>(module, "Axis")
      .def_property_readonly("value", &Axis::value)
      .def_property_readonly("log_value", &Axis::log_value)
      .def("above", &Axis::above, "edge"_a)
      .def("below", &Axis::below, "edge"_a)
      .def("between", &Axis::between, "low"_a, "high"_a)
      .def("log_taper", &Axis::log_taper, "start"_a, "width"_a)
      .def("log_falling_taper", &Axis::log_falling_taper, "end"_a, "width"_a)
      .def("normalise", &Axis::normalise, "shape"_a)
      .def("density", &Axis::density, "log_shape"_a, "window"_a)
      .def("cumulative", &Axis::cumulative, "integrand"_a, "low"_a, "high"_a)
      .def("ordered_integral", &Axis::ordered_integral, "upper"_a, "lower"_a)
      .def("power_law", power_law, "slope"_a, "low"_a, "high"_a)
      .def("tapered_power_law", tapered_power_law, "slope"_a, "low"_a, "high"_a, "width"_a)
      .def("gaussian", gaussian, "mean"_a, "sigma"_a)
      .def("cut_gaussian", cut_gaussian, "mean"_a, "sigma"_a, "low"_a, "high"_a);
}

void bind_components(py::module_& module) {
  bind_struct(module, "Cosmology", &Cosmology::declares, &Cosmology::expansion_squared);
  bind_struct(module, "DistanceRatio", &DistanceRatio::value, &DistanceRatio::log_slope);
  bind_struct(module, "Propagation", &Propagation::declares, &Propagation::ratio);
  bind_struct(module, "MassSpectrum", &MassSpectrum::declares, &MassSpectrum::knots,
              &MassSpectrum::density);
  bind_struct(module, "Secondary", &Secondary::declares, &Secondary::mass_knots,
              &Secondary::ratio_knots, &Secondary::factors);
  bind_struct(module, "Spin", &Spin::declares, &Spin::knots, &Spin::factors, &Spin::of_chi_eff);
  bind_struct(module, "Rate", &Rate::declares, &Rate::log_rate);
  bind_struct(module, "Extra", &Extra::declares, &Extra::column, &Extra::knots, &Extra::density);
  bind_struct(module, "Joint", &Joint::declares, &Joint::columns, &Joint::factor);
  py::class_<MassFactors>(module, "MassFactors")
      .def(py::init([](const Tensor& primary, const Maybe& secondary, const Maybe& ratio,
                       const Maybe& power) {
        return MassFactors{primary, or_none(secondary), or_none(ratio), or_none(power)};
      }));
  py::class_<SpinFactors>(module, "SpinFactors")
      .def(py::init([](const Maybe& magnitude, const Maybe& tilt_1, const Maybe& tilt_2,
                       const Maybe& chi_eff) {
        return SpinFactors{or_none(magnitude), or_none(tilt_1), or_none(tilt_2), or_none(chi_eff)};
      }));
  py::class_<OwnComponent>(module, "OwnComponent")
      .def(py::init([](const py::object& component, const std::string& reference,
                       const std::string& checksum) {
        return OwnComponent{component.cast<Component>(), reference, checksum};
      }));
}

}  // namespace

void bind_models(py::module_& module) {
  py::class_<Parameters>(module, "Parameters")
      .def("__getitem__",
           [](const Parameters& parameters, const std::string& name) {
             try {
               return parameters[name];
             } catch (const std::out_of_range&) {
               throw py::key_error(name + " is not declared");
             }
           })
      .def("stack", &Parameters::stack, "names"_a)
      .def("constant", &Parameters::constant, "value"_a);
  bind_struct(module, "Domain", &Domain::low, &Domain::high);
  bind_struct(module, "ParameterInfo", &ParameterInfo::name, &ParameterInfo::latex,
              &ParameterInfo::domain, &ParameterInfo::unit);
  bind_struct(module, "Declaration", &Declaration::parameters, &Declaration::requirements,
              &Declaration::simplex);
  bind_struct(module, "Column", &Column::name, &Column::low, &Column::high,
              &Column::drawn_uniformly);
  py::class_<Sources>(module, "Sources")
      .def_readonly("mass_1", &Sources::mass_1)
      .def_readonly("mass_2", &Sources::mass_2)
      .def_readonly("redshift", &Sources::redshift)
      .def_readonly("columns", &Sources::columns);
  bind_axis(module);
  bind_components(module);
}

}  // namespace ligeia::python
