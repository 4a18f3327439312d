#include <pybind11/numpy.h>

#include "analysis/concerns.hpp"
#include "analysis/result_folder.hpp"
#include "bindings.hpp"
#include "galaxies/sky.hpp"
#include "ligeia/analysis/check.hpp"
#include "ligeia/analysis/fit.hpp"
#include "ligeia/analysis/galaxies.hpp"
#include "ligeia/analysis/reuse.hpp"
#include "ligeia/analysis/sweep.hpp"
#include "ligeia/core/parallel.hpp"
#include "ligeia/data/outside_draws.hpp"
#include "ligeia/simulate/simulate.hpp"
#include "program.hpp"
#include "progress_display.hpp"

namespace ligeia::python {
namespace {

namespace fs = std::filesystem;
using Seed = std::optional<std::uint64_t>;

/// Returns `action(options)`, with progress on show if that is wanted.
template <class Action>
auto watched(RunOptions options, bool progress, const Action& action) {
  LongJob job;
  std::optional<ProgressDisplay> display;
  if (progress) {
    display.emplace();
    options.on_progress = [&](const Progress& now) { display->show(now); };
  }
  options.interrupted = job.interrupted();
  auto result = action(options);
  job.finish();
  return result;
}

/// The same for a result's summary, as JSON.
template <class Action>
std::string analyse(const RunOptions& options, bool progress, const Action& action) {
  return to_text(watched(options, progress, action).summary);
}

std::shared_ptr<Gpu> gpu_if(bool wanted) { return wanted ? open_gpu() : nullptr; }

void bind_studies(py::module_& module) {
  const auto usual = [](bool overwrite) {
    return RunOptions{.threads = available_threads(), .overwrite = overwrite};
  };
  module.def("sweep", [=](const ConfigSource& source, const fs::path& folder, bool overwrite,
                          bool on_gpu, bool progress) {
    const SweepResult result = watched(usual(overwrite), progress, [&](const RunOptions& options) {
      return run_sweep(source, folder, {.gpu = gpu_if(on_gpu)}, options);
    });
    return std::pair(result.status == RunResult::Status::converged, result.failures);
  });
  module.def(
      "merge", [=](const std::vector<ConfigSource>& runs, const fs::path& folder, bool overwrite) {
        return analyse(usual(overwrite), false,
                       [&](const RunOptions& options) { return merge(runs, folder, options); });
      });
  module.def("reweight",
             [=](const ConfigSource& run, const fs::path& folder, bool overwrite, bool on_gpu) {
               return analyse(usual(overwrite), false, [&](const RunOptions& options) {
                 return reweight(run, folder, options, gpu_if(on_gpu));
               });
             });
  module.def("check", [=](const ConfigSource& run, const std::string& parameter, bool on_gpu,
                          bool progress) {
    return analyse(usual(false), progress, [&](const RunOptions& options) {
      return check_run(run, parameter, options, gpu_if(on_gpu));
    });
  });
}

void bind_config(py::module_& module) {
  py::class_<ConfigSource>(module, "ConfigSource")
      .def(
          py::init([](const fs::path& file, const std::optional<std::string>& content,
                      const ComponentLoader& components, const std::vector<std::string>& settings) {
            ConfigSource source(file, components);
            source.settings = settings;
            if (content) source.content = nlohmann::json::parse(*content);
            return source;
          }));
  py::class_<Config>(module, "Config")
      .def(py::init([](const ConfigSource& source, bool on_gpu) {
        const LongJob job;
        Config config = read_config(source, gpu_if(on_gpu));
        config.loaded = config.load();
        return config;
      }))
      .def_readonly("prior", &Config::prior)
      .def_property_readonly("resolved", [](const Config& self) { return to_text(self.resolved); })
      .def_property_readonly("inputs",
                             [](const Config& self) { return to_text(self.load().inputs); })
      .def("with_sampler",
           [](Config config, const ConfigSource& source) {
             replace_sampler(config, source);
             return config;
           })
      .def("run",
           [](const Config& self, const fs::path& folder, Seed seed, int threads, bool overwrite,
              bool progress) {
             return analyse({seed, threads, overwrite}, progress, [&](const RunOptions& options) {
               return run_analysis(self, folder, options);
             });
           })
      .def("fit",
           [](const Config& self, const fs::path& folder, Seed seed, int threads, bool overwrite,
              bool progress, bool posterior, int starts, const std::vector<std::string>& profiled) {
             const FitOptions fit{posterior ? Objective::posterior : Objective::likelihood, starts,
                                  profiled};
             return analyse({seed, threads, overwrite}, progress, [&](const RunOptions& options) {
               return fit_analysis(self, folder, fit, options);
             });
           });
}

}  // namespace

void bind_commands(py::module_& module) {
  bind_config(module);
  bind_studies(module);
  module.def("simulate",
             [](const ConfigSource& source, const fs::path& folder, Seed seed, bool overwrite) {
               const LongJob job;
               simulate_files(source, folder, seed, available_threads(), overwrite);
             });
  module.def("galaxies", [](const ConfigSource& source, const fs::path& folder, Seed seed,
                            int threads, bool overwrite) {
    const LongJob job;
    process_galaxies(source, folder, {seed, threads, overwrite});
  });
  module.def("run_program",
             [](const std::vector<std::string>& words, const ComponentLoader& components,
                const decltype(Python::report)& report) {
               const py::gil_scoped_release release;
               return run_program(words, {components, report});
             });
  module.def("read_summary",
             [](const fs::path& folder) { return to_text(read_ordered_summary(folder)); });
  module.def("find_concerns", [](const std::string& summary) {
    std::vector<std::pair<bool, std::string>> all;
    for (const auto& [grave, text] : find_concerns(nlohmann::ordered_json::parse(summary)))
      all.emplace_back(grave, text);
    return all;
  });
  module.def("read_outside_draws", read_outside_draws);
  module.def("kernel_density", [](const Eigen::VectorXd& draws, double effective_count) {
    const auto [nodes, density] = kernel_density(draws, effective_count);
    return std::pair<Eigen::VectorXd, Eigen::VectorXd>(nodes, density);
  });
  module.def("pixel_at", py::vectorize(sky::pixel_at));
  module.def("pixel_centre", [](int order, sky::Pixel pixel) {
    const sky::Direction centre = sky::centre(order, pixel);
    return std::pair(sky::right_ascension(centre), sky::declination(centre));
  });
}

}  // namespace ligeia::python
