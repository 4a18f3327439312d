#include "posterior_file.hpp"

#include <hdf5.h>
#include <hdf5_hl.h>

#include <highfive/highfive.hpp>
#include <numeric>
#include <stdexcept>

#include "data/files.hpp"

namespace ligeia {
namespace {

using HighFive::DataSet;
using Kind = Variable::Kind;

void succeed(herr_t status) {
  if (status < 0) throw std::runtime_error("cannot write an HDF5 dimension scale");
}

template <class Value>
DataSet write_axis(HighFive::Group& group, const char* name, const std::vector<Value>& labels) {
  DataSet axis = group.createDataSet(name, labels);
  succeed(H5DSset_scale(axis.getId(), name));
  return axis;
}

std::vector<std::int64_t> counting(std::size_t count) {
  std::vector<std::int64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

HighFive::DataType stored_type(Kind kind) {
  if (kind == Kind::boolean) return HighFive::AtomicType<std::int8_t>();
  if (kind == Kind::integer) return HighFive::AtomicType<std::int64_t>();
  if (kind == Kind::per_event) return HighFive::AtomicType<float>();
  return HighFive::AtomicType<double>();
}

void write_variable(HighFive::Group& group, const Variable& variable, std::vector<DataSet> axes) {
  if (variable.kind != Kind::per_event && axes.size() > 2) axes.pop_back();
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

void PosteriorFile::write(const std::filesystem::path& file) const {
  replace_file(file, [&](const std::filesystem::path& partial) {
    HighFive::File output(partial.string(), HighFive::File::Truncate);
    output.createAttribute("format_version", kResultFormatVersion);
    for (const auto& [name, text] : attributes) output.createAttribute(name, text);
    for (const auto* variables : {&posterior, &sample_stats}) {
      const bool statistics = variables == &sample_stats;
      HighFive::Group group = output.createGroup(statistics ? "sample_stats" : "posterior");
      std::vector<DataSet> axes;
      axes.push_back(write_axis(group, "chain", counting(chains)));
      axes.push_back(write_axis(group, "draw", counting(draws)));
      if (statistics) axes.push_back(write_axis(group, "event", events));
      for (const Variable& variable : *variables) write_variable(group, variable, axes);
    }
    output.flush();
  });
}

}  // namespace ligeia
