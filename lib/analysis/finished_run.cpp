#include "finished_run.hpp"

#include "json_input.hpp"
#include "posterior_file.hpp"

namespace ligeia {

FinishedRun::FinishedRun(const std::filesystem::path& folder)
    : folder(folder), summary(read_ordered_summary(folder)) {
  const nlohmann::json stored = summary;
  const Field root(stored);
  const std::filesystem::path file = folder / kPosteriorName;
  const std::vector<Variable> draws = read_variables(file, "posterior", parameter_names(folder));
  in_context(folder.string(), [&] {
    if (root.find("combined"))
      throw InputError("it is a combination, which has no likelihood; name the run itself");
    const auto count = [](const Field& field) {
      return static_cast<std::int64_t>(field.whole(0, INT64_MAX));
    };
    seed = root.at("seed").seed();
    seconds = root.at("seconds").number();
    const Field calls = root.at("evaluations");
    evaluations = {count(calls.at("value")), count(calls.at("gradient")),
                   count(calls.at("not_a_number"))};
    for (const Field& audit : root.at("audits").items())
      refinement = static_cast<int>(audit.at("refinement").whole(0, SirenProblem::kDirect));
    samples.converged = root.at("converged").truth();
    samples.chains = count(root.at("sampler").at("chains"));
    const Eigen::Index rows = samples.chains * count(root.at("sampler").at("draws"));
    if (draws.empty() || rows == 0 ||
        std::ranges::any_of(draws, [&](const Variable& one) { return one.values.size() != rows; }))
      throw InputError("its two files are not of one run; run it again");
    samples.points.resize(rows, std::ssize(draws));
    for (Eigen::Index i = 0; i < std::ssize(draws); ++i) samples.points.col(i) = draws[i].values;
    if (const Field first = root.at("parameters").at(draws[0].name);
        first.at("r_hat").json().is_null() && first.at("ess_bulk").json().is_number())
      samples.resampled_ess = first.at("ess_bulk").number();
    samples.evidence = read_evidence(root);
  });
}

Config FinishedRun::reopen(const ConfigSource& source, const std::shared_ptr<Gpu>& gpu) const {
  Config config = read_config(source, gpu);
  const LoadedData& data = config.loaded.emplace(config.load());
  if (const auto change =
          first_change(identify(summary), identify(config.resolved, config.checksums, data.inputs)))
    throw InputError("{}: {} is not as it was in this run; restore it", folder.string(), *change);
  config.refinement = refinement;
  return config;
}

void FinishedRun::require_converged() const {
  if (samples.converged) return;
  throw InputError("{}: the run has not converged; repeat it with a higher cap", folder.string());
}

}  // namespace ligeia
