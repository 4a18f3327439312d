#include "plain_layout.hpp"

#include <cmath>

#include "files.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;

void write_group(hdf5::Group group, const MergerSamples& samples, Attributes attributes) {
  for (const PlainColumn& column : kPlainColumns) {
    if (!(samples.*column.values).empty()) group.createDataSet(column.name, samples.*column.values);
  }
  for (const auto& [column, values, prior] : samples.extras) {
    group.createDataSet(column.name, values);
    group.createDataSet(column.prior_name(), prior);
  }
  if (samples.has_spins()) attributes["spin_max"] = samples.spin_max;
  for (const auto& [name, value] : attributes) {
    if (!std::isnan(value)) group.createAttribute(name, value);
  }
}

template <class Write>
void write_file(const fs::path& file, const Write& write) {
  replace_file(file, [&](const fs::path& partial) {
    HighFive::File output(partial.string(), HighFive::File::Truncate);
    output.createAttribute("format_version", kCatalogFormatVersion);
    write(output.getGroup("/"));
    output.flush();
  });
}

}  // namespace

void write_events(const std::vector<const Event*>& events,
                  const std::vector<Attributes>& attributes, const fs::path& file) {
  write_file(file, [&](hdf5::Group root) {
    for (std::size_t i = 0; i < events.size(); ++i) {
      write_group(root.createGroup(events[i]->name), events[i]->samples,
                  attributes.empty() ? Attributes() : attributes[i]);
    }
  });
}

void write_injections(const InjectionSet& set, const fs::path& file) {
  write_file(file, [&](hdf5::Group root) {
    write_group(root, set.injections.found,
                {{"total_generated", set.injections.generated},
                 {"analysis_time_yr", set.injections.analysis_years},
                 {"far_threshold", set.threshold.far},
                 {"snr_threshold", set.threshold.snr},
                 {"semianalytic_snr_threshold", set.threshold.semianalytic_snr}});
    for (const auto& [name, values] :
         {std::pair("far", &set.far), std::pair("snr", &set.snr), std::pair("run", &set.run)}) {
      if (!values->empty()) root.createDataSet(name, *values);
    }
  });
}

void write_catalog(const Catalog& catalog, const fs::path& folder) {
  std::vector<const Event*> events;
  events.reserve(catalog.events.size());
  for (const Event& event : catalog.events) events.push_back(&event);
  write_events(events, {}, folder / "events.h5");
  write_injections({.injections = catalog.injections}, folder / "injections.h5");
}

}  // namespace ligeia
