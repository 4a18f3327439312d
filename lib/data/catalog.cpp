#include "ligeia/data/catalog.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <highfive/highfive.hpp>
#include <set>

#include "files.hpp"
#include "ligeia/core/error.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMaxSamples = 500'000'000;

struct Column {
  const char* name;
  std::vector<double> MergerSamples::* values;
};
constexpr std::array kColumns{Column{"mass_1", &MergerSamples::mass_1},
                              Column{"mass_2", &MergerSamples::mass_2},
                              Column{"luminosity_distance", &MergerSamples::distance},
                              Column{"prior", &MergerSamples::prior}};

/// `wanted` as the file spells it.
std::string spelling(const std::vector<std::string>& names, const std::string& wanted,
                     std::string_view kind) {
  if (std::ranges::count(names, wanted) > 0) return wanted;
  const auto matches = [&](const std::string& name) { return same_name(name, wanted); };
  if (std::ranges::count_if(names, matches) == 1) return *std::ranges::find_if(names, matches);
  throw InputError("there is no {} '{}'; add it (docs/files.md gives the layout)", kind, wanted);
}

bool is_numeric(const HighFive::DataType& type) {
  return type.getClass() == HighFive::DataTypeClass::Float ||
         type.getClass() == HighFive::DataTypeClass::Integer;
}

std::vector<double> read_column(const HighFive::DataSet& dataset) {
  const std::size_t count = dataset.getElementCount();
  const std::vector<std::size_t> shape = dataset.getDimensions();
  if (count == 0) throw InputError("it has no samples; add some, or leave the event out");
  if (!is_numeric(dataset.getDataType()) || std::ranges::count(shape, count) == 0) {
    throw InputError("it is not a list of numbers; store it as one-dimensional float64");
  }
  if (count > kMaxSamples) {
    throw InputError("it has {} samples; thin them to under {}", count, kMaxSamples);
  }
  std::vector<double> values(count);
  dataset.read_raw(values.data(), HighFive::AtomicType<double>());
  for (std::size_t row = 0; row < count; ++row) {
    if (values[row] > 0 && std::isnormal(values[row])) continue;
    throw InputError("row {} is {}; every value must be positive and finite", row, values[row]);
  }
  return values;
}

MergerSamples read_samples(const HighFive::Group& group) {
  MergerSamples samples;
  const std::vector<std::string> names = group.listObjectNames();
  for (const auto& [name, member] : kColumns) {
    const HighFive::DataSet dataset = group.getDataSet(spelling(names, name, "dataset"));
    samples.*member = in_context(name, [&] { return read_column(dataset); });
    if ((samples.*member).size() != samples.mass_1.size()) {
      throw InputError("{} has {} rows and mass_1 has {}; give every column one row a sample", name,
                       (samples.*member).size(), samples.mass_1.size());
    }
  }
  for (std::size_t row = 0; row < samples.size(); ++row) {
    if (samples.mass_2[row] <= samples.mass_1[row]) continue;
    throw InputError("mass_2: row {} is {}, above mass_1 = {}; make mass_1 the heavier", row,
                     samples.mass_2[row], samples.mass_1[row]);
  }
  return samples;
}

double read_attribute(const HighFive::Group& group, const std::string& name) {
  const HighFive::Attribute attribute =
      group.getAttribute(spelling(group.listAttributeNames(), name, "attribute"));
  double value = 0;
  if (is_numeric(attribute.getDataType()) && attribute.getSpace().getElementCount() == 1) {
    attribute.read_raw(&value, HighFive::AtomicType<double>());
  }
  if (value > 0 && std::isfinite(value)) return value;
  throw InputError("{}: it must be one positive number", name);
}

/// Calls `read` with the file's root group.
template <class Read>
void read_file(const fs::path& file, const Read& read) {
  in_context(file.string(), [&] {
    require_file(file);
    const HighFive::SilenceHDF5 quiet;
    try {
      read(HighFive::File(file.string()).getGroup("/"));
    } catch (const HighFive::Exception& error) {
      throw InputError("it is cut short, damaged or not HDF5 ({}); fetch or write it again",
                       error.what());
    }
  });
}

void write_samples(HighFive::Group group, const MergerSamples& samples) {
  for (const auto& [name, member] : kColumns) group.createDataSet(name, samples.*member);
}

}  // namespace

Catalog read_catalog(const std::vector<fs::path>& event_files, const fs::path& injection_file) {
  Catalog catalog;
  std::set<std::string> seen;
  for (const fs::path& file : event_files) {
    read_file(file, [&](const HighFive::Group& root) {
      const std::size_t before = seen.size();
      for (const std::string& name : root.listObjectNames()) {
        if (root.getObjectType(name) == HighFive::ObjectType::Dataset) continue;
        in_context(fmt::format("event {:?}", name), [&] {
          if (!seen.insert(name).second) throw InputError("it is given twice; keep one");
          catalog.events.push_back({name, read_samples(root.getGroup(name))});
        });
      }
      if (seen.size() == before) throw InputError("it holds no events; give each its own group");
    });
  }
  read_file(injection_file, [&](const HighFive::Group& root) {
    catalog.injections = {.found = read_samples(root),
                          .generated = read_attribute(root, "total_generated"),
                          .analysis_years = read_attribute(root, "analysis_time_yr")};
    if (catalog.injections.generated < static_cast<double>(catalog.injections.found.size())) {
      throw InputError("total_generated is {}, under the {} found; count missed injections too",
                       catalog.injections.generated, catalog.injections.found.size());
    }
  });
  return catalog;
}

void write_events(const std::vector<Event>& events, const fs::path& file) {
  replace_file(file, [&](const fs::path& partial) {
    HighFive::File output(partial.string(), HighFive::File::Truncate);
    for (const Event& event : events) write_samples(output.createGroup(event.name), event.samples);
    output.flush();
  });
}

void write_injections(const Injections& injections, const fs::path& file) {
  replace_file(file, [&](const fs::path& partial) {
    HighFive::File output(partial.string(), HighFive::File::Truncate);
    write_samples(output.getGroup("/"), injections.found);
    output.createAttribute("total_generated", injections.generated);
    output.createAttribute("analysis_time_yr", injections.analysis_years);
    output.flush();
  });
}

}  // namespace ligeia
