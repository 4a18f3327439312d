#include "results.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "data/files.hpp"
#include "ligeia/core/version.hpp"
#include "ligeia/samplers/weights.hpp"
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

/// Resampled draws and Markov chains repeat points, which are evaluated once.
SirenProblem::Terms terms_at(const MatrixXd& points, SirenProblem& problem) {
  using Eigen::placeholders::all;
  std::vector<Index> distinct;
  std::vector<Index> places;
  for (Index i = 0; i < points.rows(); ++i) {
    if (i == 0 || points.row(i) != points.row(i - 1)) distinct.push_back(i);
    places.push_back(std::ssize(distinct) - 1);
  }
  const auto [log_terms, variances, scores] = problem.terms(points(distinct, all));
  return {log_terms(places, all), variances(places, all), scores(places, all)};
}

/// What is known of each draw, chain after chain.
struct Draws {
  Draws(const Samples& found, SirenProblem& problem)
      : samples(found),
        terms(terms_at(found.points, problem)),
        parameters(problem.likelihood().population().free_parameters()) {
    for (const Event& event : problem.likelihood().catalog().events) {
      events.push_back(Json::parse(to_text(event.name)));
    }
  }

  const Samples& samples;
  SirenProblem::Terms terms;
  std::vector<ParameterInfo> parameters;
  std::vector<std::string> events;
};

Json describe_parameters(const Draws& draws) {
  Json all;
  for (Index i = 0; i < draws.samples.points.cols(); ++i) {
    const MatrixXd values = draws.samples.parameter(i);
    const Convergence convergence = draws.samples.convergence(i);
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

/// The audit's draws carry the evidence from the grids over to the direct path.
Json describe_evidence(const Evidence& evidence, const Audit& audit) {
  const auto count = std::ssize(audit.differences);
  const double shift =
      log_sum(-Eigen::ArrayXd::Map(audit.differences.data(), count)) - std::log(count);
  return {{"log_evidence", evidence.log_evidence.value + shift},
          {"log_evidence_error",
           std::hypot(evidence.log_evidence.error, audit.spread / std::sqrt(count))},
          {"stable_fraction", evidence.stable_fraction.value},
          {"stable_fraction_error", evidence.stable_fraction.error}};
}

Json describe_variance(const Draws& draws) {
  const VectorXd means = draws.terms.variances.colwise().mean();
  std::vector<Index> order(draws.events.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](Index event) { return means[event]; });
  order.resize(std::min(order.size(), kListedEvents));
  Json largest = Json::array();
  for (const Index event : order) {
    largest.push_back({{"event", draws.events[event]}, {"mean", means[event]}});
  }
  const MatrixXd& scores = draws.terms.scores;
  const auto near = (scores.rightCols(scores.cols() - 1).array() > kNearCut).rowwise().any();
  return {{"mean", means.sum()},
          {"mean_from_injections", means[means.size() - 1]},
          {"share_at_cut", near.cast<double>().mean()},
          {"largest_events", largest}};
}

PosteriorFile tabulate(const Draws& draws, const Prior& prior) {
  using Kind = Variable::Kind;
  const MatrixXd& points = draws.samples.points;
  PosteriorFile file{.chains = static_cast<std::size_t>(draws.samples.chains),
                     .draws = static_cast<std::size_t>(points.rows() / draws.samples.chains),
                     .events = draws.events};
  for (Index i = 0; i < points.cols(); ++i) {
    const ParameterInfo& info = draws.parameters[i];
    file.posterior.push_back({info.name, points.col(i), Kind::real, {{"latex", info.latex}}});
    if (!info.unit.empty()) file.posterior.back().attributes["units"] = info.unit;
  }
  const auto& [log_terms, variances, scores] = draws.terms;
  const VectorXd log_prior = VectorXd::NullaryExpr(
      points.rows(), [&](Index i) { return prior.log_density(points.row(i)); });
  const Index events = std::ssize(draws.events);
  file.sample_stats = {{"lp", scores.col(0) + log_prior},
                       {"total_log_likelihood", log_terms.rowwise().sum()},
                       {"total_variance", variances.rowwise().sum()},
                       {"event_log_likelihood", log_terms.leftCols(events), Kind::per_event},
                       {"event_variance", variances.leftCols(events), Kind::per_event},
                       {"selection_log_likelihood", log_terms.col(events)},
                       {"selection_variance", variances.col(events)}};
  // The types that ArviZ expects of these names.
  const std::map<std::string, Kind> kinds{
      {"diverging", Kind::boolean}, {"tree_depth", Kind::integer}, {"n_steps", Kind::integer}};
  for (const auto& [name, values] : draws.samples.statistics) {
    file.sample_stats.push_back({name, values, kinds.contains(name) ? kinds.at(name) : Kind::real});
  }
  return file;
}

/// In PolyChord's layout, which anesthetic reads.
void write_dead_points(const Draws& draws, const std::filesystem::path& folder) {
  std::string rows;
  for (const auto& row : draws.samples.dead_birth.rowwise())
    rows += fmt::format("{}\n", fmt::join(row, " "));
  replace_file(folder / kDeadBirthName, rows);
  std::string names;
  for (const ParameterInfo& info : draws.parameters)
    names += fmt::format("{} {}\n", info.name, info.latex);
  replace_file(folder / kParameterNamesName, names);
}

}  // namespace

Json write_results(const Config& config, const Provenance& provenance, const Samples& samples,
                   const std::vector<Audit>& audits, SirenProblem& problem,
                   const std::filesystem::path& folder) {
  const Draws draws(samples, problem);
  Json findings{{"parameters", describe_parameters(draws)}};
  if (samples.evidence) findings.update(describe_evidence(*samples.evidence, audits.back()));
  findings["sampler"] = {{"chains", samples.chains},
                         {"draws", samples.points.rows() / samples.chains}};
  findings["sampler"].update(samples.diagnostics);
  findings["variance"] = describe_variance(draws);
  for (const Audit& audit : audits) {
    findings["audits"].push_back({{"refinement", audit.refinement},
                                  {"spread", audit.spread},
                                  {"differences", audit.differences}});
  }
  const Json summary = make_summary(config, provenance, findings);

  PosteriorFile file = tabulate(draws, problem.prior());
  file.attributes = {{"inference_library", "ligeia"},
                     {"inference_library_version", version()},
                     {"summary", to_text(summary)}};
  file.write(folder / kPosteriorName);
  std::vector<std::string> written{kPosteriorName};
  if (samples.dead_birth.size() > 0) {
    write_dead_points(draws, folder);
    written.insert(written.end(), {kDeadBirthName, kParameterNamesName});
  }
  finish_folder(folder, written, summary);
  return summary;
}

}  // namespace ligeia
