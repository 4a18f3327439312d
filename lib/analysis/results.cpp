#include "results.hpp"

#include <algorithm>
#include <numeric>

#include "data/files.hpp"
#include "ligeia/core/version.hpp"
#include "posterior_file.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using Json = nlohmann::ordered_json;

constexpr std::size_t kListedEvents = 5;
/// A draw is at the cut within this margin of it: 10% of the variance or of N_eff.
constexpr double kNearCut = -0.1;

/// Names come from users' files, which need not hold valid UTF-8.
std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

/// What is known of each kept draw, chain after chain.
struct Draws {
  Draws(const HamiltonianState& sampler, SirenProblem& problem)
      : state(sampler), points(sampler.points()), terms(problem.terms(points)) {
    for (const Event& event : problem.likelihood().catalog().events) {
      events.push_back(Json::parse(to_text(event.name)));
    }
    for (const ParameterInfo& info :
         problem.likelihood().population().model.declaration().parameters) {
      if (!problem.likelihood().population().fixed.contains(info.name)) parameters.push_back(info);
    }
  }

  const HamiltonianState& state;
  MatrixXd points;
  SirenProblem::Terms terms;
  std::vector<std::string> events;
  std::vector<ParameterInfo> parameters;
};

Json describe_parameters(const Draws& draws) {
  Json all;
  for (Index i = 0; i < draws.points.cols(); ++i) {
    const MatrixXd values = draws.state.parameter(i);
    const Convergence convergence = diagnose(values);
    all[draws.parameters[i].name] = {
        {"median", quantile(values, 0.5)},
        {"interval_68", {quantile(values, 0.16), quantile(values, 0.84)}},
        {"interval_90", {quantile(values, 0.05), quantile(values, 0.95)}},
        {"unit", draws.parameters[i].unit},
        {"ess_bulk", convergence.ess_bulk},
        {"ess_tail", convergence.ess_tail},
        {"r_hat", convergence.r_hat}};
  }
  return all;
}

Json describe_sampler(const HamiltonianState& state, const HamiltonianOptions& options) {
  int divergences = 0;
  double kept = 0;
  for (const Chain& chain : state.chains) {
    divergences += chain.divergences;
    kept += static_cast<double>(chain.draws.size());
  }
  std::vector<double> fractions;
  const MatrixXd energies = state.collect(&Draw::energy);
  for (const auto& chain : energies.colwise()) fractions.push_back(e_bfmi(chain));
  const int transitions = state.transitions - state.first_kept;
  return {
      {"chains", state.chains.size()},
      {"draws", state.draw_count()},
      {"transitions", transitions},
      {"discarded_share", 1 - kept / options.chains / transitions},
      {"divergences", divergences},
      {"draws_at_max_depth", (state.collect(&Draw::depth).array() == options.max_depth).count()},
      {"e_bfmi", fractions},
      {"step_size", state.tuning.step_size},
      {"smoothing_width", state.tuning.smoothing * SirenProblem::kWidestSmoothing},
      {"penalty", state.tuning.penalty}};
}

Json describe_variance(const Draws& draws, SirenProblem& problem) {
  const VectorXd means = draws.terms.variances.colwise().mean();
  std::vector<Index> order(draws.events.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index event) { return means[event]; });
  order.resize(std::min(order.size(), kListedEvents));
  Json largest = Json::array();
  for (const Index event : order) {
    largest.push_back({{"event", draws.events[event]}, {"mean", means[event]}});
  }
  const auto near = std::ranges::count_if(problem.evaluate(draws.points, {}), [](const auto& at) {
    return (at.margins.array() > kNearCut).any();
  });
  return {{"mean", means.sum()},
          {"mean_from_injections", means[means.size() - 1]},
          {"share_at_cut", static_cast<double>(near) / static_cast<double>(draws.points.rows())},
          {"largest_events", largest}};
}

PosteriorFile tabulate(const Draws& draws, const Prior& prior) {
  using Kind = Variable::Kind;
  const HamiltonianState& state = draws.state;
  PosteriorFile file{.chains = state.chains.size(),
                     .draws = static_cast<std::size_t>(state.draw_count()),
                     .events = draws.events};
  for (Index i = 0; i < draws.points.cols(); ++i) {
    const ParameterInfo& info = draws.parameters[i];
    file.posterior.push_back({info.name, draws.points.col(i), Kind::real, {{"latex", info.latex}}});
    if (!info.unit.empty()) file.posterior.back().attributes["units"] = info.unit;
  }
  const auto each = [&](const auto& quantity) -> MatrixXd {
    return state.collect(quantity).reshaped();
  };
  const auto& [log_terms, variances] = draws.terms;
  const Index events = std::ssize(draws.events);
  file.sample_stats = {
      {"lp", each([&](const Draw& d) { return d.log_likelihood + prior.log_density(d.point); })},
      {"energy", each(&Draw::energy)},
      {"diverging", each(&Draw::diverged), Kind::boolean},
      {"acceptance_rate", each(&Draw::acceptance)},
      {"step_size", each([&](const Draw&) { return state.tuning.step_size; })},
      {"tree_depth", each(&Draw::depth), Kind::integer},
      {"n_steps", each(&Draw::steps), Kind::integer},
      {"total_log_likelihood", log_terms.rowwise().sum()},
      {"total_variance", variances.rowwise().sum()},
      {"event_log_likelihood", log_terms.leftCols(events), Kind::per_event},
      {"event_variance", variances.leftCols(events), Kind::per_event},
      {"selection_log_likelihood", log_terms.col(events)},
      {"selection_variance", variances.col(events)}};
  return file;
}

}  // namespace

Json write_results(const Config& config, const Json& inputs, const Checkpoint& run, bool converged,
                   SirenProblem& problem, const std::filesystem::path& folder) {
  const Draws draws(run.sampler, problem);
  const EvaluationCounts& counts = run.sampler.evaluations;
  Json summary{{"format_version", kResultFormatVersion},
               {"ligeia_version", version()},
               {"converged", converged},
               {"seed", run.seed},
               {"seconds", run.seconds},
               {"parameters", describe_parameters(draws)},
               {"evaluations",
                {{"value", counts.value},
                 {"gradient", counts.gradient},
                 {"not_a_number", counts.not_a_number}}},
               {"sampler", describe_sampler(run.sampler, config.sampler)},
               {"variance", describe_variance(draws, problem)},
               {"audits", Json::array()},
               {"inputs", inputs},
               {"config", config.resolved}};
  summary["config"]["seed"] = run.seed;
  for (const Audit& audit : run.audits) {
    summary["audits"].push_back({{"refinement", audit.refinement},
                                 {"spread", audit.spread},
                                 {"differences", audit.differences}});
  }

  PosteriorFile file = tabulate(draws, problem.prior());
  file.attributes = {{"inference_library", "ligeia"},
                     {"inference_library_version", version()},
                     {"summary", to_text(summary)}};
  file.write(folder / kPosteriorName);
  replace_file(folder / kSummaryName, to_text(summary) + "\n");
  return summary;
}

}  // namespace ligeia
