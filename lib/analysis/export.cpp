#include "ligeia/analysis/export.hpp"

#include <fmt/ranges.h>

#include "data/files.hpp"
#include "data/hdf5.hpp"
#include "json_input.hpp"
#include "posterior_file.hpp"
#include "result_folder.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using hdf5::Group;
using Json = nlohmann::ordered_json;

/// A run's draws, column by column: the parameters, and then what else is known of each.
struct Exported {
  Exported(const fs::path& folder, const Group& root)
      : summary(read_ordered_summary(folder)), names(parameter_names(folder)) {
    for (const Variable& variable : read_variables(folder / kPosteriorName, "posterior", names)) {
      columns.emplace_back(variable.values.data(), variable.values.data() + variable.values.size());
      latex.push_back("$" + variable.attributes.at("latex") + "$");
      units.push_back(summary["parameters"][variable.name]["unit"]);
    }
    all_names = names;
    for (const auto& [name, path] :
         {std::pair("R0", "derived/R0"),
          std::pair("log_likelihood", "sample_stats/total_log_likelihood"),
          std::pair("variance", "sample_stats/total_variance"),
          std::pair("log_prior", "sample_stats/log_prior")}) {
      if (!hdf5::has_dataset(root, path)) continue;
      all_names.emplace_back(name);
      columns.push_back(hdf5::numbers(root.getDataSet(path)));
    }
  }

  Json summary;
  Names names;
  Names latex;
  Names units;
  Names all_names;
  std::vector<std::vector<double>> columns;
};

std::string to_csv(const Exported& draws) {
  std::string text = fmt::format("{}\n", fmt::join(draws.all_names, ","));
  for (std::size_t row = 0; row < draws.columns[0].size(); ++row) {
    for (const std::vector<double>& column : draws.columns)
      text += fmt::format("{},", column.at(row));
    text.back() = '\n';
  }
  return text;
}

// NOLINTNEXTLINE(misc-no-recursion)
Json bilby_prior(const Json& priors, const std::string& name) {
  const auto made = [](const char* module, const char* kind, const Json& arguments) {
    return Json{{"__prior__", true},
                {"__module__", std::string("bilby.core.prior.") + module},
                {"__name__", kind},
                {"kwargs", arguments}};
  };
  const nlohmann::json own = priors.at(name);
  if (own.is_number()) return made("analytical", "DeltaFunction", {{"peak", own}});
  const auto part = [&](const char* key) {
    const auto found = own.is_object() ? Field(own).find(key) : std::nullopt;
    return found ? Json(found->json()) : Json();
  };
  if (const Json rows = part("table"); !rows.is_null()) {
    Json arguments;
    for (const Json& row : rows) {
      arguments["xx"].push_back(row[0]);
      arguments["yy"].push_back(row[1]);
    }
    return made("interpolated", "Interped", arguments);
  }
  if (const Json moments = part("normal"); !moments.is_null()) {
    const Json range = part("range");
    if (range.is_null())
      return made("analytical", "Gaussian", {{"mu", moments[0]}, {"sigma", moments[1]}});
    return made(
        "analytical", "TruncatedGaussian",
        {{"mu", moments[0]}, {"sigma", moments[1]}, {"minimum", range[0]}, {"maximum", range[1]}});
  }
  const bool logarithmic = !part("log_uniform").is_null();
  Json range = own.is_array() ? Json(own) : part(logarithmic ? "log_uniform" : "uniform");
  // One that reaches up to another parameter is given at its widest.
  if (range[1].is_string()) {
    const Json other = bilby_prior(priors, range[1])["kwargs"];
    range[1] = other.value(
        "maximum",
        other.value("peak", other.value("xx", Json::array({1e300})).back().get<double>()));
  }
  return made("analytical", logarithmic ? "LogUniform" : "Uniform",
              {{"minimum", range[0]}, {"maximum", range[1]}});
}

std::string to_bilby(const Exported& draws) {
  Json result{{"label", "ligeia"},
              {"outdir", "."},
              {"sampler", "ligeia"},
              {"search_parameter_keys", draws.names},
              {"parameter_labels", draws.latex},
              {"parameter_labels_with_unit", draws.latex}};
  const Json& priors = draws.summary["config"]["priors"];
  result["fixed_parameter_keys"] = Json::array();
  for (const auto& [name, prior] : priors.items()) {
    result["priors"][name] = bilby_prior(priors, name);
    if (prior.is_number()) result["fixed_parameter_keys"].push_back(name);
  }
  if (draws.summary.contains("log_evidence")) {
    result["log_evidence"] = draws.summary["log_evidence"];
    result["log_evidence_err"] = draws.summary["log_evidence_error"];
  }
  result["meta_data"] = {{"ligeia", draws.summary}};
  result["posterior"]["__dataframe__"] = true;
  for (std::size_t i = 0; i < draws.columns.size(); ++i)
    result["posterior"]["content"][draws.all_names[i]] = draws.columns[i];
  return result.dump();
}

void write_array(Group& group, const std::string& name, const std::vector<double>& values,
                 const std::vector<std::size_t>& shape) {
  group.createDataSet<double>(name, HighFive::DataSpace(shape)).write_raw(values.data());
}

/// `columns` side by side.
std::vector<double> interleaved(std::span<const std::vector<double>> columns) {
  std::vector<double> values;
  for (std::size_t row = 0; row < columns[0].size(); ++row) {
    for (const std::vector<double>& column : columns) values.push_back(column.at(row));
  }
  return values;
}

void export_population(const Group& source, Group& posterior) {
  const Group population = source.getGroup("population");
  const auto rows = population.getDataSet("sample").read<std::vector<std::int64_t>>();
  for (const auto& [key, name, axis] :
       {std::tuple("mass_1", "mass_1_density", "mass"),
        std::tuple("mass_2", "mass_2_density", "mass"),
        std::tuple("common_mass", "common_mass_density", "mass"),
        std::tuple("mass_ratio", "mass_ratio_density", "mass_ratio"),
        std::tuple("redshift", "merger_rate", "redshift")}) {
    Group grid = posterior.createGroup(std::string("rates_on_grids/") + key);
    const std::vector<double> positions = hdf5::numbers(population.getDataSet(axis));
    write_array(grid, "positions", positions, {1, positions.size()});
    write_array(grid, "rates", hdf5::numbers(population.getDataSet(name)),
                {rows.size(), positions.size()});
    grid.createAttribute("parameters", Names{key});
    grid.createAttribute("hyperparameter_sample_idx_map", rows);
  }
}

void to_popsummary(const Exported& draws, const Group& source, HighFive::File& output) {
  const std::size_t count = draws.all_names.size();
  const auto padded = [&](Names names) {
    for (std::size_t i = names.size(); i < count; ++i) names.emplace_back();
    return names;
  };
  output.createAttribute("hyperparameters", draws.all_names);
  output.createAttribute("hyperparameter_descriptions", draws.all_names);
  output.createAttribute("hyperparameter_units", padded(draws.units));
  output.createAttribute("hyperparameter_latex_labels", padded(draws.latex));
  output.createAttribute("model_names", Names{draws.summary["config"]["model"].dump()});
  output.createGroup("prior");
  Group posterior = output.createGroup("posterior");
  write_array(posterior, "hyperparameter_samples", interleaved(draws.columns),
              {draws.columns[0].size(), count});
  if (!hdf5::has_group(source, "population")) return;
  export_population(source, posterior);

  const Group events = source.getGroup("events");
  const Names names = hdf5::texts(events.getDataSet("event"));
  std::map<std::string, std::string> label_of;
  for (const Json& event : draws.summary["inputs"]["events"])
    label_of[event["name"]] = event["label"];
  Names labels;
  for (const std::string& name : names) labels.push_back(label_of[name]);
  const Names parameters{"mass_1_source", "mass_2_source", "redshift"};
  output.createAttribute("events", names);
  output.createAttribute("event_waveforms", labels);
  output.createAttribute("event_parameters", parameters);
  std::vector<std::vector<double>> columns;
  for (const std::string& name : parameters)
    columns.push_back(hdf5::numbers(events.getDataSet(name)));
  // popsummary's order is events, picks, the hyperparameters' draws, parameters.
  const std::vector<std::size_t> shape = events.getDataSet("redshift").getDimensions();
  for (std::vector<double>& column : columns) {
    for (std::size_t first = 0; first < column.size(); first += shape.at(1) * shape.at(2)) {
      auto block = Eigen::MatrixXd::Map(&column[first], static_cast<Eigen::Index>(shape[2]),
                                        static_cast<Eigen::Index>(shape[1]));
      block.reshaped() = block.transpose().reshaped().eval();
    }
  }
  write_array(posterior, "reweighted_event_samples", interleaved(columns),
              {shape[0], shape[2], shape[1], parameters.size()});
  posterior.getDataSet("reweighted_event_samples")
      .createAttribute("hyperparameter_sample_idx_map",
                       events.getDataSet("sample").read<std::vector<std::int64_t>>());
}

}  // namespace

void export_run(const fs::path& folder, ExportFormat format, const fs::path& file, bool overwrite) {
  if (read_run_summary(folder)["converged"] != true) {
    throw InputError("{}: the run has not converged; repeat it with a higher cap", folder.string());
  }
  if (!overwrite && fs::exists(file))
    throw InputError("{}: it exists; choose another file, or add --overwrite", file.string());
  const OutputFolder lock(fs::absolute(file).parent_path());
  in_context((folder / kPosteriorName).string(), [&] {
    hdf5::read_file(folder / kPosteriorName, [&](const Group& root) {
      const Exported draws(folder, root);
      if (format != ExportFormat::popsummary) {
        replace_file(file, format == ExportFormat::csv ? to_csv(draws) : to_bilby(draws));
        return;
      }
      replace_file(file, [&](const fs::path& partial) {
        // Long lists of events need attributes over 64 kB.
        HighFive::FileAccessProps access;
        access.add(HighFive::FileVersionBounds(H5F_LIBVER_V18, H5F_LIBVER_V18));
        HighFive::File output(partial.string(), HighFive::File::Truncate, access);
        to_popsummary(draws, root, output);
        output.flush();
      });
    });
  });
}

}  // namespace ligeia
