#include "posterior_file.hpp"

#include <hdf5.h>
#include <hdf5_hl.h>

#include <stdexcept>

#include "data/files.hpp"
#include "data/hdf5.hpp"
#include "ligeia/core/version.hpp"

namespace ligeia {
namespace {

using HighFive::DataSet;
using Kind = Variable::Kind;

void succeed(herr_t status) {
  if (status < 0) throw std::runtime_error("cannot write an HDF5 dimension scale");
}

template <class Value>
DataSet write_axis(HighFive::Group& group, const std::string& name,
                   const std::vector<Value>& labels) {
  DataSet axis = group.createDataSet(name, labels);
  succeed(H5DSset_scale(axis.getId(), name.c_str()));
  return axis;
}

HighFive::DataType stored_type(Kind kind) {
  if (kind == Kind::boolean) return HighFive::AtomicType<std::int8_t>();
  if (kind == Kind::integer) return HighFive::AtomicType<std::int64_t>();
  if (kind == Kind::single) return HighFive::AtomicType<float>();
  return HighFive::AtomicType<double>();
}

void write_variable(HighFive::Group& group, const Variable& variable) {
  std::vector<DataSet> axes;
  axes.reserve(variable.axes.size());
  for (const std::string& name : variable.axes) axes.push_back(group.getDataSet(name));
  std::vector<std::size_t> shape;
  shape.reserve(axes.size());
  for (const DataSet& axis : axes) shape.push_back(axis.getElementCount());
  DataSet dataset =
      group.createDataSet(variable.name, HighFive::DataSpace(shape), stored_type(variable.kind));
  const Eigen::MatrixXd by_rows = variable.values.transpose();
  dataset.write_raw(by_rows.data(), HighFive::AtomicType<double>());
  for (unsigned i = 0; i < axes.size(); ++i) {
    succeed(H5DSattach_scale(dataset.getId(), axes[i].getId(), i));
  }
  if (variable.kind == Kind::boolean) dataset.createAttribute("dtype", std::string("bool"));
  for (const auto& [name, text] : variable.attributes) dataset.createAttribute(name, text);
}

}  // namespace

void write_posterior(const std::vector<VariableGroup>& groups, const std::string& summary,
                     const std::filesystem::path& file) {
  replace_file(file, [&](const std::filesystem::path& partial) {
    HighFive::File output(partial.string(), HighFive::File::Truncate);
    output.createAttribute("format_version", kResultFormatVersion);
    output.createAttribute("inference_library", std::string("ligeia"));
    output.createAttribute("inference_library_version", std::string(version()));
    output.createAttribute("summary", summary);
    for (const VariableGroup& given : groups) {
      HighFive::Group group = output.createGroup(given.name);
      for (const auto& [name, labels] : given.axes) {
        std::visit([&](const auto& values) { write_axis(group, name, values); }, labels);
      }
      for (const Variable& variable : given.variables) write_variable(group, variable);
    }
    output.flush();
  });
}

std::vector<Variable> read_variables(const std::filesystem::path& file, const std::string& group,
                                     const std::vector<std::string>& names) {
  return in_context(file.string(), [&] {
    return hdf5::read_file(file, [&](const hdf5::Group& root) {
      std::vector<Variable> all;
      for (const std::string& name : names) {
        const DataSet dataset = root.getDataSet(fmt::format("{}/{}", group, name));
        const std::vector<double> values = hdf5::numbers(dataset);
        Variable& variable =
            all.emplace_back(name, Eigen::VectorXd::Map(values.data(), std::ssize(values)));
        for (const char* key : {"latex", "units"}) {
          if (dataset.hasAttribute(key)) dataset.getAttribute(key).read(variable.attributes[key]);
        }
      }
      return all;
    });
  });
}

}  // namespace ligeia
